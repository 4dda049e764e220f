import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { CommandResult } from "../run/run.ts";
import type { Seat } from "../sandbox/sandbox.ts";
import { redact } from "../secrets/redact.ts";
import type { Workplace } from "./workplace.ts";

const HEAD_LENGTH = 2 ** 20;
const TAIL_LENGTH = 3 * 2 ** 20;
const MOST_LOGS = 100;

/** A command's output. Of one that is very long it keeps the start and the end, in whole lines. */
export class Log {
  #head = "";
  #tail = "";
  #isCut = false;

  add(line: string): void {
    if (this.#head.length < HEAD_LENGTH) this.#head += `${line}\n`;
    else this.#tail += `${line}\n`;
    if (this.#tail.length > 2 * TAIL_LENGTH) this.#cut();
  }

  get text(): string {
    if (this.#tail.length > TAIL_LENGTH) this.#cut();
    return `${this.#head}${this.#isCut ? "[…]\n" : ""}${this.#tail}`;
  }

  #cut(): void {
    this.#tail = this.#tail.slice(this.#tail.indexOf("\n", this.#tail.length - TAIL_LENGTH) + 1);
    this.#isCut = true;
  }
}

function folderOf({ repository, ledger }: Workplace): string {
  return join(repository.folder, "indexes", ledger.run.id, "logs");
}

/** Keeps a failing command's log on this machine, in place of the oldest. Gives its name. */
export async function keepLog(place: Workplace, text: string): Promise<string> {
  const folder = folderOf(place);
  const name = `${Date.now()}-${randomUUID().slice(0, 8)}.log`;
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, name), redact(text, place.secrets()), { mode: 0o600 });
  for (const old of (await readdir(folder)).sort().slice(0, -MOST_LOGS)) await rm(join(folder, old), { force: true });
  return name;
}

/** Puts the logs of these results within an agent's reach, and gives the path of each that this machine has. */
export async function deliverLogs(
  place: Workplace,
  seat: Seat,
  results: readonly CommandResult[],
): Promise<Map<string, string>> {
  const paths = new Map<string, string>();
  for (const name of new Set(results.flatMap(({ log }) => log ?? []))) {
    const text = await readFile(join(folderOf(place), basename(name)), "utf8").catch(() => undefined);
    if (text === undefined) continue;
    const path = join(seat.exchange, `failure-${paths.size + 1}.log`);
    await writeFile(path, text, { flag: "wx" });
    paths.set(name, path);
  }
  return paths;
}
