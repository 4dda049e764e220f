import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Me, Page, RunRow } from "../schemas.ts";
import { runPath } from "./api.ts";
import { useClock, useData } from "./hooks.ts";
import { Ago, Badge, Fault, money, Pending, useTitle } from "./parts.tsx";

const PAGE = 50;
const REFRESH_MS = 2000;

function Rows({ title, rows }: { title: string; rows: RunRow[] }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ul class="card runs">
        {rows.map((row) => (
          <li key={row.id}>
            <div>
              <a href={runPath(row.id)}>{row.title || row.id}</a>
              <small>
                {row.repository}
                {row.updatedAt > 0 && [" · ", <Ago key="ago" at={row.updatedAt} />]}
              </small>
              {row.needs && <p class="needs">{row.needs}</p>}
            </div>
            <Badge status={row.status} />
            <span class="progress">
              <progress value={row.done} max={row.total || 1} aria-label="Stories done" /> {row.done}/{row.total}
            </span>
            <span class="number">
              {row.estimatedUsd ? "about " : ""}
              {money(row.usd)}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function RunList({ me }: { me: Me }): JSX.Element {
  const [{ offset, repository }, setView] = useState({ offset: 0, repository: "" });
  const query = new URLSearchParams({ limit: String(PAGE), offset: String(offset), repository });
  const loaded = useData<Page<RunRow>>(`/api/runs?${query}`, useClock(REFRESH_MS));
  const { items = [], total = 0 } = loaded.data ?? {};
  const [urgent, others] = [items.filter(({ needs }) => needs), items.filter(({ needs }) => !needs)];
  useTitle(urgent.length > 0 ? `(${urgent.length}) Runs` : "Runs");
  const turn = (by: number) => () => setView({ repository, offset: offset + by });
  return (
    <>
      <div class="heading">
        <h1>Runs</h1>
        {me.repositories.length > 1 && (
          <select
            aria-label="Repository"
            onChange={({ currentTarget }) => setView({ offset: 0, repository: currentTarget.value })}
          >
            <option value="">All repositories</option>
            {me.repositories.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        {me.repositories.some(({ canWrite }) => canWrite) && (
          <a class="button primary" href="/new">
            Start a run
          </a>
        )}
      </div>
      {loaded.data ? <Fault text={loaded.error?.message} /> : <Pending of={loaded} />}
      {loaded.data?.total === 0 && (
        <p class="card quiet">
          {me.repositories.length > 0 ? "No runs yet." : "Ralph is installed on no repository that you can read."}
        </p>
      )}
      <Rows title="Needs a person" rows={urgent} />
      <Rows title={urgent.length > 0 ? "Other runs" : "All runs"} rows={others} />
      {(total > PAGE || offset > 0) && (
        <nav class="row" aria-label="Pages">
          <button type="button" disabled={offset === 0} onClick={turn(-PAGE)}>
            Previous
          </button>
          <span>
            {offset + 1}–{offset + items.length} of {total}
          </span>
          <button type="button" disabled={offset + PAGE >= total} onClick={turn(PAGE)}>
            Next
          </button>
        </nav>
      )}
    </>
  );
}
