import type { Seat } from "../sandbox.ts";
import { hostsIn } from "./hosts.ts";

const TIMEOUT_MS = 20_000;

/** Each prints its registries. pip and Cargo keep archives on a second host, so they fetch one, and are observed. */
const REPORTS = [
  "npm config get registry",
  "pnpm config get registry",
  "yarn config get registry",
  "gem sources",
  "composer config --global --list | grep repositories",
  "go env GOPROXY; go env GOSUMDB | sed 's|^|https://|'",
  "python3 -m pip download --quiet --no-deps --only-binary :all: --retries 0 --disable-pip-version-check six >/dev/null",
  "CARGO_NET_RETRY=0 cargo info cfg-if >/dev/null",
];

/** Asks the package managers on the PATH of a seat that has run nothing else. */
export async function reportedRegistries(seat: Seat): Promise<string[]> {
  const script = [...REPORTS.map((command) => `(${command}) 2>/dev/null &`), "wait"].join("\n");
  const hosts: string[] = [];
  await seat.run({
    command: "/bin/sh",
    args: ["-c", script],
    timeoutMs: TIMEOUT_MS,
    isObserved: true,
    onLine: (line) => hosts.push(...hostsIn(line)),
  });
  return hosts;
}
