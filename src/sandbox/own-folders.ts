import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Seat } from "./sandbox.ts";
import { execute } from "./trusted.ts";

/** Keeps links, modes and times. It shares blocks where the file system can, and never a file. */
export const COPY = `cp -RPp ${process.platform === "darwin" ? "-c" : "--reflink=auto"}`;

const COPY_OUT = `
set -e
seat=$1 folder=$2 harness=$3
${COPY} -- "$seat/home" "$seat/cache" "$folder"
[ -z "$harness" ] || chown -hR "$harness" "$folder/home" "$folder/cache"
chmod -R u+rwX "$folder/home" "$folder/cache"`;

/** Whole entries are replaced, so no link that the seat has left is followed. */
const MOVE_IN = `
set -e
seat=$1 folder=$2 user=$3
shopt -s dotglob nullglob
for entry in "$folder"/home/* "$folder"/cache/*; do
  place=$seat\${entry#"$folder"}
  rm -rf -- "$place" 2>/dev/null || { chmod -R u+rwX "$place"; rm -rf -- "$place"; }
  [ -z "$user" ] || chown -hR "$user" "$entry"
  mv -- "$entry" "$place"
done`;

type Shell = (script: string, ...args: string[]) => Promise<unknown>;

/** With the harness's rights. Rejects when the script fails. */
export async function runScript(script: string, ...args: string[]): Promise<string> {
  const words = ["--norc", "-c", script, "ralph", ...args];
  const { code, stdout, stderr } = await execute("bash", words, {
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
  });
  if (code !== 0) throw new Error(stderr.trim());
  return stdout.toString();
}

/** How a seat's home and cache travel. `owners` is for a seat that runs as another user. */
export async function ownFolders(
  seat: string,
  run: Shell = runScript,
  owners = { harness: "", seat: "" },
): Promise<Pick<Seat, "copyOut" | "moveIn">> {
  await Promise.all(["home", "cache"].map((name) => mkdir(join(seat, name), { recursive: true })));
  return {
    copyOut: async (folder) => void (await run(COPY_OUT, seat, folder, owners.harness)),
    moveIn: async (folder) => void (await run(MOVE_IN, seat, folder, owners.seat)),
  };
}
