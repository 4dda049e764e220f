import { lstat, mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { withReported } from "../../proof/junit.ts";
import { parsed } from "../../proof/manifest.ts";
import { probesIn } from "../../proof/probes/shell.ts";
import { cargoReader } from "../../proof/runners/cargo.ts";
import { goReader } from "../../proof/runners/go.ts";
import type { Entry, OutputReader } from "../../proof/runners/runner.ts";
import { describeFailures, type Observed, testsAmong } from "../../proof/test-list.ts";
import { remove } from "../../sandbox/layout.ts";
import { readUntrustedLines } from "../../sandbox/untrusted.ts";
import { type Checkout, excerpt } from "../checkout.ts";

export interface Observation {
  result: Observed;
  entries: Entry[];
}

interface Command {
  name: string;
  script: string;
  timeoutMs: number;
  signal: AbortSignal;
  dir?: string;
  isProjects?: boolean;
  onUsed?: (share: number) => void;
  /** The tests in the reports that the command leaves. */
  reported?: () => Promise<Entry[]>;
}

const LARGEST_RECORD = 2 ** 30;
const MOST_ENTRIES = 500_000;
const MOST_MESSAGES = 1000;
/** Of the command's own output, when the failing tests come before it. */
const REST_LENGTH = 2000;

const recordSchema = z.object({
  kind: z.enum(["passed", "failed", "fault"]),
  file: z.string().nullish(),
  name: z.array(z.string()),
  message: z.string().optional(),
});

/** Runs a command with probes in its environment, and learns which tests it ran. */
export async function observe(checkout: Checkout, command: Command): Promise<Observation> {
  const { name, script, timeoutMs, signal, dir, isProjects, onUsed } = command;
  const root = checkout.seat.workdir;
  const folder = join(checkout.seat.exchange, "probes");
  const start = await installProbes(folder, root);
  // For a program that the script calls by its path, which no shim can stand in for.
  const printed = [goReader(), cargoReader()];
  let result = await checkout.shell(name, start + script, timeoutMs, signal, {
    dir,
    isProjects,
    onUsed,
    onLine(line) {
      for (const reader of printed) reader.read(line);
    },
  });
  const recorded = await recordsIn(folder);
  await remove(folder);
  // A process that may not read the probe, as in a container or under `node --permission`, fails for that alone.
  if (!result.ok && !recorded && /probes\/node\.cjs'/.test(result.output))
    result = await checkout.shell(name, script, timeoutMs, signal, { dir, isProjects });

  const seen = recorded ?? joined(printed.map((reader) => reader.end()));
  const all = command.reported ? withReported(seen ?? [], await command.reported()) : seen;
  if (!all) return { result, entries: [] };
  const entries = all.map((entry) => (entry.file ? { ...entry, file: fromRoot(root, entry.file) } : entry));
  const failures = result.ok
    ? ""
    : describeFailures(entries).replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "");
  const output = failures ? `${failures}\n\nFrom the output:\n${excerpt(result.output, REST_LENGTH)}` : result.output;
  const ran = testsAmong(entries);
  return { result: { ...result, output, ran, tests: ran.length }, entries };
}

async function installProbes(folder: string, root: string): Promise<string> {
  const { files, start } = probesIn(folder, root);
  await remove(folder);
  await Promise.all(
    Object.entries(files).map(async ([path, text]) => {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), text, { mode: 0o755 });
    }),
  );
  return start;
}

/** Nothing, if no runner started. The command may have put anything in the folder's place. */
async function recordsIn(folder: string): Promise<Entry[] | undefined> {
  if (!(await lstat(folder).catch(() => undefined))?.isDirectory()) return undefined;
  const readers: Record<string, () => OutputReader> = { entries: probeReader, go: goReader, cargo: cargoReader };
  const lists: Entry[][] = [];
  for (const file of (await readdir(folder).catch(() => [])).sort()) {
    const reader = Object.entries(readers).find(([name]) => name === file.split(".")[0])?.[1]();
    if (!reader) continue;
    await readUntrustedLines(join(folder, file), LARGEST_RECORD, (line) => reader.read(stripVTControlCharacters(line)));
    lists.push(reader.end() ?? []);
  }
  return joined(lists);
}

function probeReader(): OutputReader {
  const entries: Entry[] = [];
  let messages = 0;
  return {
    read(line) {
      const { data } = recordSchema.safeParse(parsed(line));
      if (!data || entries.length === MOST_ENTRIES) return;
      const message = data.message && messages++ < MOST_MESSAGES ? data.message : undefined;
      entries.push({ ...data, file: data.file ?? undefined, message });
    },
    end: () => entries,
  };
}

function joined(lists: (Entry[] | undefined)[]): Entry[] | undefined {
  return lists.some(Boolean) ? lists.flatMap((list) => list ?? []) : undefined;
}

function fromRoot(root: string, file: string): string {
  return posix.isAbsolute(file) ? posix.relative(root, file) : posix.normalize(file);
}
