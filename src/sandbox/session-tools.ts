import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "shell-quote";
import type { Env } from "./sandbox.ts";

/** Installs the agents' `ralph` command in `folder`, and gives `env` with that folder first on its PATH. */
export async function withSessionTools(env: Env, folder: string, bundle: URL): Promise<Env> {
  await mkdir(folder, { recursive: true });
  await copyFile(bundle, join(folder, "tools.mjs"));
  await writeFile(join(folder, "ralph"), `#!/bin/sh\nexec ${quote([process.execPath])} "\${0%/*}/tools.mjs" "$@"\n`, {
    mode: 0o755,
  });
  return { ...env, PATH: `${folder}:${env.PATH}` };
}
