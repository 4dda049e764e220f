import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A CLI that `.ci/install-tools` installed. */
export function pinned(name: string) {
  return fileURLToPath(new URL(`../../.tools/bin/${name}`, import.meta.url));
}

export function program(folder, name, script) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return join(folder, name);
}

export function session(changes = {}) {
  return {
    name: "A-implement-1",
    prompt: "Write the greeting.",
    env: {},
    // Beyond any test's own limit, so that a slow start is never taken for a hang.
    timeoutMs: 600_000,
    idleMs: 600_000,
    signal: new AbortController().signal,
    hide: (text) => text,
    isHandedIn: () => true,
    onProgress() {},
    ...changes,
  };
}
