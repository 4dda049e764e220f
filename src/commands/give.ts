import type { OutsideEvent } from "../run/events.ts";
import type { Ledger } from "../store/ledger.ts";

/** A person's input, from a comment, the terminal or a dashboard. */
type Input = OutsideEvent & { id?: string };

/** Has the run take its config again if that has changed, and tells the person. */
type TakeConfig = (by: string) => Promise<void>;

/** Applies without saving. The function that it gives tells the refusal that stands after the save. */
export async function submit(ledger: Ledger, input: Input, takeConfig: TakeConfig): Promise<() => string | undefined> {
  if (input.type === "commanded" && input.command.name === "resume") await takeConfig(input.by);
  return ledger.submit(input);
}

/** Applies and saves. Gives the refusal, if there is one. */
export async function give(ledger: Ledger, input: Input, takeConfig: TakeConfig): Promise<string | undefined> {
  const refusal = await submit(ledger, input, takeConfig);
  await ledger.save();
  return refusal();
}
