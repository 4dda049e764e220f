import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { dollars, duration } from "../../report/figures.ts";
import type { Diff } from "../schemas.ts";
import { type Loaded, useData } from "./hooks.ts";

const TONES = {
  good: ["done", "changed", "reported", "DONE"],
  busy: ["running", "planning", "queued", "finished", "reverting"],
  asks: ["asking", "asked", "paused", "proposed", "manual", "DECISION", "PLAN"],
  bad: ["blocked", "failed", "red", "removed", "unmerged", "MERGED", "unreadable", "BLOCKED", "ERROR"],
};
const WORDS: Record<string, string> = {
  queued: "at the gates",
  finished: "at the gates",
  runnable: "next",
  asking: "needs an answer",
  satisfied: "no change needed",
  red: "failed the gates",
  unmerged: "not in the merge",
  deferred: "not selected",
};
const DIFF_MARKS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", d: "file" };

export function toneOf(status: string): string {
  return Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0] ?? "plain";
}

export function wordFor(status: string): string {
  return WORDS[status] ?? status;
}

export function money(usd: number | null | undefined): string {
  return typeof usd === "number" ? dollars(usd) : "unknown";
}

export function compact(count: number): string {
  return count.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · Ralph` : "Ralph";
  }, [title]);
}

/** Hands a form's fields to `act`, in place of the browser's own submission. */
export function submitted(act: (fields: Record<string, string>, form: HTMLFormElement) => unknown) {
  return (event: Event): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    act(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])), form);
  };
}

export function Badge({ status }: { status: string }): JSX.Element {
  return <span class={`badge ${toneOf(status)}`}>{wordFor(status)}</span>;
}

export function Ago({ at }: { at: number }): JSX.Element {
  const ms = Date.now() - at;
  const date = new Date(at);
  const text = ms < 5000 ? "just now" : ms < 86_400_000 ? `${duration(ms)} ago` : date.toLocaleDateString();
  return <time title={date.toLocaleString()}>{text}</time>;
}

export function Fault({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? (
    <p class="fault prose" role="alert">
      {text}
    </p>
  ) : null;
}

export function Pending({ of }: { of: Loaded<unknown> }): JSX.Element {
  return of.error ? <Fault text={of.error.message} /> : <p class="quiet">Loading…</p>;
}

export function Card({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Figure({ label, value, note }: { label: string; value: string; note?: string }): JSX.Element {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        <strong>{value}</strong> {note && <small>{note}</small>}
      </dd>
    </div>
  );
}

export function DiffView({ path, version }: { path: string; version?: unknown }): JSX.Element {
  const loaded = useData<Diff>(path, version);
  if (!loaded.data) return <Pending of={loaded} />;
  const { diff, note } = loaded.data;
  return (
    <>
      {note && <p class="quiet">{note}</p>}
      {diff && (
        <pre class="diff">
          {diff.split("\n").map((line, index) => (
            <div key={index} class={DIFF_MARKS[line.charAt(0)]}>
              {line}
            </div>
          ))}
        </pre>
      )}
    </>
  );
}
