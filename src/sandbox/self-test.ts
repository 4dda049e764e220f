import { existsSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import type { Seat } from "./sandbox.ts";

const TIMEOUT_MS = 60_000;

type Check = [test: string, problem: string];

/** Checks from inside a seat that it is confined and can work. Throws what is wrong. */
export async function selfTest(
  seat: Seat,
  paths: { readable: string[]; hidden: string[] },
  { isFiltered, isOtherUser }: { isFiltered: boolean; isOtherUser: boolean },
): Promise<void> {
  const ofOtherUser: Check[] = [
    [`[ "$(id -u)" -ne 0 ] && [ "$(id -u)" -ne ${process.getuid?.()} ]`, "it runs as root or as the job's user"],
    ['[ "$(id -G)" = "$(id -u)" ]', "it belongs to other groups"],
    [
      `! grep -E '^[^ ]+ /(usr|etc|opt)[^ ]* [^ ]+ rw' /proc/self/mounts | grep -qvF " \${PWD%/*/*}/"`,
      "the system's folders are not read-only",
    ],
  ];
  const checks: Check[] = [
    ...(isOtherUser ? ofOtherUser : []),
    ["grep -q '^NoNewPrivs:.1' /proc/self/status", "it could gain rights through sudo"],
    ["grep -q '^CapPrm:.0*$' /proc/self/status", "it has capabilities"],
    [
      `[ "$(readlink /proc/self/ns/pid)" != ${quote([readlinkSync("/proc/self/ns/pid")])} ] && [ -d /proc/$$ ]`,
      "it sees the job's processes",
    ],
    ["[ ! -e /run/docker.sock ] && [ ! -e /var/run/docker.sock ]", "it sees Docker's socket"],
    ["git --version >/dev/null", "it cannot run git: put git on PATH, readable by every user"],
    ["(umask 077 && mkdir probe && echo ok >probe/file)", "it cannot write in its checkout"],
  ];
  const network = quote([readlinkSync("/proc/self/ns/net")]);
  if (isFiltered) checks.push([`[ "$(readlink /proc/self/ns/net)" != ${network} ]`, "it is in the job's network"]);
  for (const path of paths.hidden.filter(existsSync)) {
    const { dev, ino } = statSync(path, { bigint: true });
    checks.push([`[ "$(stat -Lc %d:%i ${quote([path])} 2>/dev/null)" != ${dev}:${ino} ]`, `it sees ${path}`]);
  }
  for (const path of paths.readable.filter(existsSync)) {
    checks.push([`[ -r ${quote([path])} ]`, `it cannot read ${path}: run \`chmod -R a+rX\` on it`]);
    checks.push([`[ ! -w ${quote([path])} ]`, `it can write ${path}`]);
  }

  const script = checks.map(([test, problem]) => `${test} || { printf '%s\\n' ${quote([problem])}; code=1; }`);
  const { code, tail, ended } = await seat.run({
    command: "/bin/sh",
    args: ["-c", ["code=0", ...script, "exit $code"].join("\n")],
    timeoutMs: TIMEOUT_MS,
  });
  if (code !== 0) throw new Error(tail.trim() || `the self-test ended as "${ended}"`);
  // The harness must be able to read and delete even what a seat keeps to itself.
  readFileSync(join(seat.checkout, "probe/file"));
  rmSync(join(seat.checkout, "probe"), { recursive: true });
}
