import { createInterface, type Interface } from "node:readline";
import { PassThrough } from "node:stream";
import { createLogUpdate } from "log-update";
import { liveLines } from "../report/live.ts";
import { proposalText, questionText } from "../report/terminal.ts";
import { logText } from "../report/text.ts";
import type { Command } from "../run/commands.ts";
import { hasDueWork } from "../run/schedule.ts";
import { isFinished, openQuestions } from "../run/status.ts";
import type { Ledger } from "../store/ledger.ts";
import { Alarm } from "../worker/alarm.ts";
import { editPlan } from "./edit.ts";
import type { Home } from "./home.ts";

const FRAME_MS = 250;

/** A terminal's live view of a run, under which a person can answer what the run asks. */
export class Screen {
  readonly #ledger: Ledger;
  readonly #by: string;
  readonly #home: Home;
  readonly #controller: AbortController;
  readonly #signal: AbortSignal;
  readonly #since = Date.now();
  readonly #frame = createLogUpdate(process.stdout, { showCursor: true });
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS);
  #input: Interface | undefined;
  readonly #typed = new Alarm();
  /** The question or plan that has been printed, which is the one that a typed line is about. */
  #shown: string | undefined;
  #hasLeft = false;
  /** While an editor has the terminal: what is to be printed afterwards. */
  #withheld: string[] | undefined;

  constructor(ledger: Ledger, by: string, controller: AbortController, home: Home) {
    this.#home = home;
    this.#controller = controller;
    this.#ledger = ledger;
    this.#by = by;
    this.#signal = controller.signal;
    this.#signal.addEventListener("abort", () => this.#typed.ring());
    if (!process.stdin.isTTY) return;
    this.#listen();
    process.stdin.on("keypress", () => this.#draw());
  }

  #listen(): void {
    // Readline edits the line, and the frame shows it.
    this.#input = createInterface({ input: process.stdin, output: new PassThrough().resume(), terminal: true });
    this.#input.on("SIGINT", () => this.#controller.abort());
    this.#input.on("line", (line) => this.#take(line.trim()));
    this.#input.on("close", () => {
      this.#hasLeft = this.#withheld === undefined;
      this.#typed.ring();
    });
  }

  print(text: string): void {
    if (this.#withheld) this.#withheld.push(text);
    else this.#frame.persist(logText(text));
  }

  /** Waits for a person while the run can do nothing without one. False when they leave it for later. */
  async waitForWork(): Promise<boolean> {
    while (this.#withheld || (!hasDueWork(this.#ledger.run) && this.#awaited && !this.#signal.aborted)) {
      this.#draw();
      await this.#typed.wait(1000);
      await this.#ledger.save();
      await this.#ledger.refresh();
    }
    return !this.#signal.aborted && hasDueWork(this.#ledger.run);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#input?.close();
    this.#frame.clear();
  }

  get #awaited(): { id: string; text: string; prompt: string } | undefined {
    const { run } = this.#ledger;
    if (!this.#input || this.#hasLeft) return undefined;
    if (run.proposal)
      return {
        id: run.proposal.hash,
        text: proposalText(run, run.proposal),
        prompt: "Type yes to approve, edit to open it in your editor, or what to change",
      };
    const [question] = isFinished(run) ? [] : openQuestions(run);
    return question && { id: question.id, text: questionText(question), prompt: `Answer ${question.id}` };
  }

  #draw(): void {
    if (this.#withheld) return;
    const awaited = this.#awaited;
    if (awaited && awaited.id !== this.#shown) this.print(`\n${awaited.text}`);
    this.#shown = awaited?.id;
    const width = (process.stdout.columns || 80) - 1;
    const lines = liveLines(this.#ledger.run, this.#since, Date.now()).map((line) =>
      logText(line).replaceAll("\n", " ").slice(0, width),
    );
    if (awaited) lines.push(`${awaited.prompt} (Ctrl-D for later): ${this.#input?.line}`);
    this.#frame(lines.join("\n"));
  }

  #take(text: string): void {
    if (!text || this.#shown === undefined) return;
    const isPlan = !/^Q\d+$/.test(this.#shown);
    if (isPlan && /^e(?:dit)?$/i.test(text)) return void this.#edit();
    const aboutPlan: Command = /^(y|yes|ok|approve)$/i.test(text) ? { name: "approve" } : { name: "revise", text };
    const command: Command = isPlan ? aboutPlan : { name: "answer", question: this.#shown, text };
    const isBareNo = isPlan && /^no?$/i.test(text);
    const refusal = isBareNo
      ? "Say what should change."
      : this.#ledger.apply({ type: "commanded", by: this.#by, command, hash: this.#shown });
    this.print(refusal ?? `> ${text}`);
    this.#typed.ring();
  }

  async #edit(): Promise<void> {
    const withheld: string[] = [];
    this.#withheld = withheld;
    this.#frame.clear();
    this.#input?.close();
    const said = await editPlan(this.#home, this.#ledger).catch((error: Error) => error.message);
    this.#withheld = undefined;
    this.#listen();
    for (const text of [...withheld, said]) this.print(text);
    this.#typed.ring();
  }
}
