import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { listProcesses } from "./processes.ts";
import { execute } from "./trusted.ts";

/** A TCP socket that is listening. Linux names its user, and other systems its process. */
export interface Listening {
  port: number;
  /** The same for as long as the socket is open. */
  id: string;
  uid?: number;
  pid?: number;
}

const LISTEN = "0A";

/** Every listening socket of the machine, from the kernel's own tables. */
export async function listSockets(): Promise<Listening[]> {
  if (process.platform !== "linux") return listFromLsof();
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/net/${name}`, "latin1").catch(() => "")),
  );
  return tables
    .flatMap((table) => table.split("\n"))
    .flatMap((line) => {
      const [, address = "", , state, , , , uid, , inode] = line.trim().split(/\s+/);
      const port = Number.parseInt(address.slice(-4), 16);
      return state === LISTEN ? [{ port, id: `socket:[${inode}]`, uid: Number(uid) }] : [];
    });
}

/** For systems without /proc. */
export async function listFromLsof(): Promise<Listening[]> {
  const listed = await execute("lsof", ["-nPw", "-iTCP", "-sTCP:LISTEN", "-Fpn"], {
    env: { PATH: "/usr/sbin:/usr/bin:/usr/local/sbin" },
  }).catch(() => undefined);
  let pid = 0;
  return `${listed?.stdout ?? ""}`.split("\n").flatMap((line) => {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    const port = Number(line.slice(line.lastIndexOf(":") + 1));
    return line.startsWith("n") ? [{ port, id: `${pid} ${port}`, pid }] : [];
  });
}

/** Those of `sockets` that one of these processes has open. */
export function heldBy(pids: readonly number[], sockets: readonly Listening[]): Listening[] {
  const open = new Set(pids.flatMap(descriptorsOf));
  return sockets.filter(({ id, pid }) => (pid === undefined ? open.has(id) : pids.includes(pid)));
}

/** The ports of the processes that work in a folder, such as a development server. Linux only. */
export async function portsServedFrom(folder: string): Promise<number[]> {
  const isInside = (pid: number) =>
    unlessGone(() => [readlinkSync(`/proc/${pid}/cwd`)]).some((path) => `${path}/`.startsWith(`${folder}/`));
  const pids = (await listProcesses()).map(({ pid }) => pid).filter(isInside);
  return heldBy(pids, await listSockets()).map(({ port }) => port);
}

function descriptorsOf(pid: number): string[] {
  const folder = `/proc/${pid}/fd`;
  return unlessGone(() => readdirSync(folder)).flatMap((name) => unlessGone(() => [readlinkSync(`${folder}/${name}`)]));
}

/** Whether the system hands this port to programs that ask for any. */
export function isEphemeral(port: number): boolean {
  const range = unlessGone(() => readFileSync("/proc/sys/net/ipv4/ip_local_port_range", "latin1").trim().split(/\s+/));
  const [first = 49_152, last = 65_535] = range.map(Number);
  return port >= first && port <= last;
}

function unlessGone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
