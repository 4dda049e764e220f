import type { JSX } from "preact";
import type { RunDetail } from "../schemas.ts";
import { call, runApi } from "./api.ts";
import { useAction } from "./hooks.ts";
import { Fault, submitted } from "./parts.tsx";

/** The run in view. `version` changes whenever the run may have. */
export interface View {
  run: RunDetail;
  version: string;
  refresh(): void;
}

interface Props {
  view: View;
  name: string;
  label: string;
  /** What follows the command's name, before anything typed. */
  text?: string;
  /** For an answer: whether a number is an option's place, or the answer itself. */
  as?: "option" | "text";
}

export function mayCommand({ run }: View): boolean {
  return run.canWrite && !run.closed;
}

async function give({ view, name, as }: Props, text: string): Promise<void> {
  await call(runApi(view.run.id, "commands"), "POST", { name, text, as, hash: view.run.proposal?.hash });
  view.refresh();
}

export function CommandButton(props: Props & { primary?: boolean; warning?: string }): JSX.Element | null {
  const { busy, error, perform } = useAction();
  if (!mayCommand(props.view)) return null;
  const press = () => (!props.warning || confirm(props.warning)) && perform(() => give(props, props.text ?? ""));
  return (
    <>
      <button type="button" class={props.primary ? "primary" : undefined} aria-busy={busy} onClick={press}>
        {props.label}
      </button>
      <Fault text={error} />
    </>
  );
}

export function CommandForm(props: Props & { prompt: string }): JSX.Element | null {
  const { busy, error, perform } = useAction();
  if (!mayCommand(props.view)) return null;
  const send = submitted(({ typed }, form) =>
    perform(async () => {
      await give(props, `${props.text ?? ""} ${typed}`);
      form.reset();
    }),
  );
  return (
    <form class="row" onSubmit={send}>
      <input name="typed" aria-label={props.prompt} placeholder={props.prompt} autocomplete="off" required />
      <button type="submit" aria-busy={busy}>
        {props.label}
      </button>
      <Fault text={error} />
    </form>
  );
}
