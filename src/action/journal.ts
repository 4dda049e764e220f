import { endGroup, info, startGroup } from "@actions/core";
import { groupTitle, promptLines } from "../report/job-log.ts";
import { logText } from "../report/text.ts";
import { redact } from "../secrets/redact.ts";
import type { Journal } from "../worker/workplace.ts";

const LINES_KEPT = 2000;
const LINE_LENGTH = 2000;

/** One attempt's lines. The first are printed as they come while its group is open; of the rest, the last are kept. */
class Group {
  readonly #heading: () => void;
  #kept: string[] = [];
  #dropped = 0;
  #printed = 0;

  constructor(heading: () => void) {
    this.#heading = heading;
  }

  open(): void {
    this.#heading();
    this.#flush();
  }

  write(line: string): void {
    // Copied, since a slice would keep the whole of a huge line alive.
    this.#kept.push(Buffer.from(line.slice(0, LINE_LENGTH)).toString());
    if (this === live && this.#printed < LINES_KEPT) this.#flush();
    if (this.#kept.length <= LINES_KEPT) return;
    this.#kept.shift();
    this.#dropped++;
  }

  close(): void {
    this.#flush();
    endGroup();
  }

  #flush(): void {
    if (this.#dropped > 0) info(`(${this.#dropped} earlier lines are left out)`);
    if (this.#kept.length > 0) info(logText(redact(this.#kept.join("\n"))));
    this.#printed += this.#kept.length;
    this.#kept = [];
    this.#dropped = 0;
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
