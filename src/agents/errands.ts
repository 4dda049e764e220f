import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Exit, Launch, Seat } from "../sandbox/sandbox.ts";

const ERRAND_MS = 120_000;

/** Runs a script of the harness's in a seat, so that a link which an agent left leads nowhere that it could not go. */
export async function errand(
  seat: Seat,
  script: string,
  args: readonly string[] = [],
  more: Pick<Launch, "stdin" | "env" | "onLine"> = {},
) {
  const { code, tail } = await seat.run({
    command: "/bin/sh",
    args: ["-ec", script, "sh", ...args],
    ...more,
    timeoutMs: ERRAND_MS,
  });
  return { ok: code === 0, output: tail.trim() };
}

/** The script is no child of the program's, which takes the shell's place. Bash passes on variables of any name. */
const BESIDE = `
case $2 in */*) test -x "$2";; *) type -P -- "$2";; esac >/dev/null || { printf '%s: not found\\n' "$2" >&2; exit 127; }
(eval "$1" </dev/null >/dev/null 2>&1 &)
shift
exec "$@"`;

/** A seat runs one launch at a time, so `script` is part of this one. It is confined and ended as the program is. */
export async function runBeside(seat: Seat, launch: Launch, script: string | undefined): Promise<Exit> {
  if (script === undefined) return seat.run(launch);
  const args = ["--posix", "-c", BESIDE, "ralph", script, launch.command, ...launch.args];
  const exit = await seat.run({ ...launch, command: "bash", args });
  const isMissing = exit.code === 127 && exit.tail === `${launch.command}: not found\n`;
  return isMissing ? { ...exit, ended: "unstartable", code: null } : exit;
}

const PUT_AWAY = 'rm -rf "$1"; mkdir -p "$1"; to=$1; shift; n=0; for path; do n=$((n + 1)); mv "$path" "$to/$n"; done';
/** What the session wrote in the same place stays. */
const BRING_BACK = `
from=$1; shift; n=0
for path; do
  n=$((n + 1))
  if [ ! -e "$path" ]; then mkdir -p "$(dirname "$path")"; mv "$from/$n" "$path"
  elif [ -d "$path" ] && [ ! -L "$from/$n" ]; then cp -RPpn "$from/$n/." "$path" || :; fi
done`;

/** Takes `paths` out of the checkout and puts `overlay` in, until the function that it gives is called. `announce` hears first. */
export async function setAside(
  seat: Seat,
  paths: readonly string[],
  overlay: Record<string, string>,
  announce: (touched: readonly string[]) => void,
): Promise<(() => Promise<void>) | { error: string }> {
  const laid = Object.keys(overlay);
  const present = [...new Set([...paths, ...laid].flatMap((path) => entryFor(seat.checkout, path)))];
  announce([...present, ...laid]);
  const folder = join(seat.exchange, "set-aside");
  async function restore() {
    if (laid.length > 0) await errand(seat, 'rm -f "$@"', laid);
    if (present.length > 0) await errand(seat, BRING_BACK, [folder, ...present]);
  }
  const steps = present.length > 0 ? [await errand(seat, PUT_AWAY, [folder, ...present])] : [];
  for (const path of laid)
    steps.push(await errand(seat, 'mkdir -p "$(dirname "$1")"; cat > "$1"', [path], { stdin: overlay[path] }));
  const failed = steps.find(({ ok }) => !ok);
  if (!failed) return restore;
  await restore();
  return { error: `The checkout's agent settings could not be set aside. ${failed.output}` };
}

/** `path` if it exists, or the link or file on the way to it. */
function entryFor(checkout: string, path: string): string[] {
  let here = "";
  for (const part of path.split("/")) {
    here = join(here, part);
    const stats = lstatSync(join(checkout, here), { throwIfNoEntry: false });
    if (!stats) return [];
    if (!stats.isDirectory()) break;
  }
  return [here];
}
