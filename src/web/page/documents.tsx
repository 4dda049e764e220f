import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Document, FileEntry, PlanDocument } from "../schemas.ts";
import { call, runApi } from "./api.ts";
import { CommandForm, mayCommand, type View } from "./commands.tsx";
import { useAction, useData } from "./hooks.ts";
import { Card, Fault, Pending, submitted } from "./parts.tsx";

interface EditorProps {
  view: View;
  name: string;
  saved: Document;
  verb: string;
  /** Gives what to tell the person. */
  save(edit: Document): Promise<string>;
  mayDelete?: boolean;
}

/** A draft keeps the version that it began from, so a live update neither wipes it nor is overwritten by it. */
function Editor({ view, name, saved, verb, save, mayDelete }: EditorProps): JSX.Element {
  const [draft, setDraft] = useState<Document>();
  const [outcome, setOutcome] = useState("");
  const { busy, error, perform } = useAction();
  if (!mayCommand(view)) return saved.text ? <pre>{saved.text}</pre> : <p class="quiet">There is no {name}.</p>;
  const { text, version } = draft ?? saved;
  // A text area turns every line ending into LF.
  const ending = saved.text?.includes("\r\n") ? "\r\n" : "\n";
  const send = (next: string | null) =>
    perform(async () => {
      setOutcome(await save({ text: next?.replace(/\r?\n/g, ending) ?? null, version }));
      setDraft(undefined);
    });
  return (
    <form class="stack" onSubmit={submitted(() => draft && send(text))}>
      <textarea
        aria-label={name}
        rows={20}
        spellcheck={false}
        value={text ?? ""}
        onInput={({ currentTarget }) => setDraft({ text: currentTarget.value, version })}
      />
      <div class="row">
        <button type="submit" class="primary" disabled={!draft} aria-busy={busy}>
          {verb}
        </button>
        <button type="button" disabled={!draft} onClick={() => setDraft(undefined)}>
          Discard
        </button>
        {mayDelete && saved.text !== null && (
          <button type="button" onClick={() => confirm(`Delete ${name}?`) && send(null)}>
            Delete
          </button>
        )}
        <span role="status">{!draft && outcome}</span>
        <Fault text={error} />
      </div>
    </form>
  );
}

function FileEditor({
  view,
  path,
  verb,
  mayDelete,
}: Pick<EditorProps, "view" | "verb" | "mayDelete"> & { path: string }): JSX.Element {
  const [edits, setEdits] = useState(0);
  const file = runApi(view.run.id, "file");
  const loaded = useData<Document>(`${file}?path=${encodeURIComponent(path)}`, `${edits} ${view.run.done}`);
  async function save(edit: Document): Promise<string> {
    try {
      const { branch, commit } = await call<{ branch: string; commit: string }>(file, "PUT", { path, ...edit });
      return `Committed ${commit.slice(0, 7)} to ${branch}.`;
    } finally {
      setEdits(edits + 1);
      view.refresh();
    }
  }
  if (!loaded.data) return <Pending of={loaded} />;
  return <Editor view={view} name={path} saved={loaded.data} verb={verb} save={save} mayDelete={mayDelete} />;
}

function FilePicker({ view, isPlan }: { view: View; isPlan: boolean }): JSX.Element {
  const loaded = useData<FileEntry[]>(runApi(view.run.id, "files"));
  const [added, setAdded] = useState<string[]>([]);
  const [chosen, setChosen] = useState<string>();
  if (!loaded.data) return <Pending of={loaded} />;
  const entries = loaded.data.filter(({ role }) => (role === "plan") === isPlan);
  const paths = [...new Set([...entries.map((entry) => entry.path), ...added])];
  const path = chosen ?? paths[0] ?? "";
  const { branch = view.run.branch, role = "spec" } = entries.find((entry) => entry.path === path) ?? {};
  const addSpec = submitted(({ name = "" }, form) => {
    const spec = `specs/${name.trim().replace(/^specs\//, "")}${/\.\w+\s*$/.test(name) ? "" : ".md"}`;
    setAdded([...added, spec]);
    setChosen(spec);
    form.reset();
  });
  return (
    <>
      <div class="row">
        <select aria-label="File" value={path} onChange={({ currentTarget }) => setChosen(currentTarget.value)}>
          {paths.map((each) => (
            <option key={each} value={each}>
              {each}
            </option>
          ))}
        </select>
        {!isPlan && mayCommand(view) && (
          <form class="row" onSubmit={addSpec}>
            <input name="name" aria-label="A new spec's name" placeholder="A new spec's name" required />
            <button type="submit">New spec</button>
          </form>
        )}
      </div>
      {role === "config" && <p class="quiet">A run takes an edited config when it is resumed.</p>}
      <FileEditor key={path} view={view} path={path} verb={`Commit to ${branch}`} mayDelete={role === "spec"} />
    </>
  );
}

export function PlanTab({ view }: { view: View }): JSX.Element {
  const path = runApi(view.run.id, "plan");
  const loaded = useData<PlanDocument>(path, view.version);
  if (!loaded.data) return <Pending of={loaded} />;
  async function save(edit: Document): Promise<string> {
    await call(path, "PUT", edit).finally(view.refresh);
    return "Saved.";
  }
  return (
    <Card title="Plan">
      {loaded.data.files.length > 0 ? (
        <FilePicker view={view} isPlan />
      ) : (
        <Editor view={view} name="Plan text" saved={loaded.data} verb="Save" save={save} />
      )}
      <CommandForm view={view} name="revise" prompt="Or tell an agent what to change" label="Ask" />
    </Card>
  );
}

export function Files({ view }: { view: View }): JSX.Element {
  const config = useData<{ text: string }>(runApi(view.run.id, "config"));
  return (
    <>
      <Card title="Specs, notes and config">
        <FilePicker view={view} isPlan={false} />
      </Card>
      <Card title="The config of this run">
        {config.data ? <pre>{config.data.text || "# None, so the defaults apply."}</pre> : <Pending of={config} />}
      </Card>
    </>
  );
}
