import { endGroup, info, startGroup } from "@actions/core";
import { groupTitle, promptLines } from "../report/job-log.ts";
import { logText } from "../report/text.ts";
import { redact } from "../secrets/redact.ts";
import type { Journal } from "../worker/workplace.ts";

const LINES_KEPT = 2000;
const LINE_BYTES = 2000;

/** One attempt's lines. The first are printed as they come while its group is open; of the rest, the last are kept. */
class Group {
  readonly #heading: () => void;
  /** A ring of places for lines. Strings would outlive a quick garbage collection, and pile up in a flood. */
  readonly #bytes = Buffer.alloc(LINES_KEPT * LINE_BYTES);
  readonly #lengths = new Uint16Array(LINES_KEPT);
  #unprinted = 0;
  #printed = 0;

  constructor(heading: () => void) {
    this.#heading = heading;
  }

  open(): void {
    this.#heading();
    this.#flush();
  }

  write(line: string): void {
    const place = this.#unprinted++ % LINES_KEPT;
    this.#lengths[place] = this.#bytes.write(line, place * LINE_BYTES, LINE_BYTES);
    if (this === live && this.#printed < LINES_KEPT) this.#flush();
  }

  close(): void {
    this.#flush();
    endGroup();
  }

  #flush(): void {
    const dropped = Math.max(0, this.#unprinted - LINES_KEPT);
    const kept = Array.from({ length: this.#unprinted - dropped }, (_, index) => {
      const place = (dropped + index) % LINES_KEPT;
      return this.#bytes.toString("utf8", place * LINE_BYTES, place * LINE_BYTES + (this.#lengths[place] ?? 0));
    });
    if (dropped > 0) info(`(${dropped} earlier lines are left out)`);
    if (kept.length > 0) info(logText(redact(kept.join("\n"))));
    this.#printed += kept.length;
    this.#unprinted = 0;
  }
}

// Attempts run at once and groups cannot nest. So the oldest is live, and all else waits for its group to close.
let live: Group | undefined;
const running = new Set<Group>();
const waiting: (() => void)[] = [];

function printSoon(print: () => void): void {
  if (live) waiting.push(print);
  else print();
}

function end(group: Group): void {
  if (!running.delete(group)) return;
  if (group !== live) {
    waiting.push(() => {
      group.open();
      group.close();
    });
    return;
  }
  group.close();
  for (const print of waiting.splice(0)) print();
  [live] = running;
  live?.open();
}

// After a crash, what was waiting holds the cause.
process.on("exit", () => {
  for (const group of running) end(group);
});

export const jobLog: Journal = {
  note: (line) => printSoon(() => info(logText(redact(line)))),
  transcript(title, { id, prompt }) {
    const group = new Group(() => {
      startGroup(groupTitle(title, id));
      info(promptLines(redact(prompt)).join("\n"));
    });
    running.add(group);
    if (!live) {
      live = group;
      group.open();
    }
    return { write: (line) => group.write(line), end: () => end(group) };
  },
};
