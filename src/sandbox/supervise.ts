import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { LONGEST_TAIL, splitLines } from "./output.ts";
import { family, listProcesses } from "./processes.ts";
import type { Exit, Launch } from "./sandbox.ts";

const FIRST_LOOK_MS = 250;
const LONGEST_GAP_MS = 2000;

/** How long an interrupted program has to clean up. A cancelled job has 10 s in all. */
const GRACE_MS = 1500;
/** How long to wait for the end of the output, should a process that got away still hold it open. */
const DRAIN_MS = 1000;
/** Beyond this, `setTimeout` fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A started program and everything that it starts. */
export interface Tree {
  leader: ChildProcess;
  stdout: Readable;
  stderr: Readable;
  interrupt(signal: NodeJS.Signals): Promise<void>;
  /** Settles when no process of the tree is left. */
  kill(): Promise<void>;
}

/** Keeps `Seat.run`'s promises for any way of starting a tree. */
export async function supervise(launch: Launch, start: () => Promise<Tree>): Promise<Exit> {
  const began = performance.now();
  const outcome = launch.signal?.aborted
    ? { ended: "aborted" as const, code: null, tail: "" }
    : await start()
        .then((tree) => watch(launch, tree))
        .catch((error: Error) => ({ ended: "unstartable" as const, code: null, tail: error.message }));
  return { ...outcome, ms: Math.round(performance.now() - began) };
}

async function watch(launch: Launch, tree: Tree): Promise<Omit<Exit, "ms">> {
  const exited = new Promise<void>((resolve) => tree.leader.once("exit", () => resolve()));
  let end: (reason: Exit["ended"]) => void = () => {};
  const ending = new Promise<Exit["ended"]>((resolve) => {
    end = resolve;
  });
  const abort = () => end("aborted");
  const deadline = after(launch.timeoutMs, () => end("timeout"));
  let heardAt = performance.now();
  let idle = after(launch.idleMs, function look() {
    const left = Math.max(heardAt, launch.activeAt?.() ?? 0) + (launch.idleMs ?? 0) - performance.now();
    if (left > 0) idle = after(left, look);
    else end("idle");
  });
  exited.then(() => end("exited"));
  launch.signal?.addEventListener("abort", abort);
  if (launch.signal?.aborted) abort();

  // The tail is not cut as it grows: the copies would pile up until a full garbage collection.
  let [older, newer] = ["", ""];
  const drained = (["stdout", "stderr"] as const).map(async (stream) => {
    const lines = launch.onLine && splitLines((line) => launch.onLine?.(line, stream));
    tree[stream].setEncoding("utf8").on("data", (chunk: string) => {
      heardAt = performance.now();
      if (newer.length > LONGEST_TAIL) [older, newer] = [newer, ""];
      newer += chunk;
      lines?.write(chunk);
    });
    await once(tree[stream], "close").catch(() => {});
    lines?.end();
  });

  const stopMeter = meter(tree.leader.pid);
  const ended = await ending;
  const used = stopMeter();
  clearTimeout(deadline);
  clearTimeout(idle);
  launch.signal?.removeEventListener("abort", abort);
  if (ended !== "exited") {
    await tree.interrupt(launch.stopSignal ?? "SIGTERM");
    await within(GRACE_MS, exited);
  }
  await tree.kill();
  await within(DRAIN_MS, Promise.all(drained));
  tree.stdout.destroy();
  tree.stderr.destroy();
  await Promise.all(drained);
  const tail = (older + newer).slice(-LONGEST_TAIL);
  return { ended, code: ended === "exited" ? tree.leader.exitCode : null, tail, ...used };
}

function after(ms: number | undefined, act: () => void): NodeJS.Timeout | undefined {
  return ms === undefined ? undefined : setTimeout(act, Math.min(ms, LONGEST_TIMER_MS));
}

function within(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    // The extra turn lets the event loop read what arrived while it was busy.
    const timer = setTimeout(() => setImmediate(resolve), ms);
    work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/**
 * Samples what a process and its descendants use, until the result is called. Node gives no account of a child, so
 * the moments after the last sample are missed, and so is a program that ends before the first.
 */
function meter(leader: number | undefined): () => Pick<Exit, "cpuMs" | "peakBytes"> {
  const used = { cpuMs: 0, peakBytes: 0 };
  let timer: NodeJS.Timeout | undefined;
  let isRunning = process.platform === "linux";

  function lookAfter(ms: number): void {
    if (!isRunning) return;
    timer = setTimeout(async () => {
      const processes = await listProcesses();
      const pids = new Set(family(processes, ({ pid }) => pid === leader));
      const tree = processes.filter(({ pid }) => pids.has(pid));
      used.cpuMs = Math.max(
        used.cpuMs,
        tree.reduce((sum, { cpuMs = 0 }) => sum + cpuMs, 0),
      );
      used.peakBytes = Math.max(
        used.peakBytes,
        tree.reduce((sum, { bytes = 0 }) => sum + bytes, 0),
      );
      lookAfter(Math.min(2 * ms, LONGEST_GAP_MS));
    }, ms);
  }
  lookAfter(FIRST_LOOK_MS);
  return () => {
    isRunning = false;
    clearTimeout(timer);
    return used.peakBytes > 0 ? { ...used } : {};
  };
}
