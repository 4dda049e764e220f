import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { NoticeView, RunDetail } from "../schemas.ts";
import { everyPage, request, runApi, runPath } from "./api.ts";
import { Attempts } from "./attempts.tsx";
import { Attention } from "./attention.tsx";
import { CommandButton, type View } from "./commands.tsx";
import { Files, PlanTab } from "./documents.tsx";
import { type LoggedEvent, useAction, useClock, useData, useEvents } from "./hooks.ts";
import { Overview } from "./overview.tsx";
import { Ago, Badge, Card, DiffView, Fault, Pending, useTitle } from "./parts.tsx";
import { Stories } from "./stories.tsx";

const TABS = ["overview", "stories", "attempts", "changes", "activity", "plan", "files"];
const LINKS = { repository: "Repository", issue: "Issue", pull: "Pull request" };
/** A worker's death saves no event, so the page also looks now and then. */
const RECHECK_MS = 15_000;

interface Props {
  id: string;
  tab?: string;
  item?: string;
}

async function downloadReport(id: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(runApi(id, "report"))).blob());
  Object.assign(document.createElement("a"), { href, download: `${id}.md` }).click();
  URL.revokeObjectURL(href);
}

function Heading({ view, isLive }: { view: View; isLive: boolean }): JSX.Element {
  const { run } = view;
  const report = useAction();
  const isOpen = !["done", "partial", "stopped"].includes(run.status);
  const mayResume = run.stalled || (run.hold && run.hold.kind !== "budget");
  return (
    <>
      <div class="heading">
        <h1>
          {run.title || run.id} <Badge status={run.status} />
        </h1>
        {mayResume && <CommandButton view={view} name="resume" label="Resume" primary />}
        {isOpen && !run.hold && <CommandButton view={view} name="pause" label="Pause" />}
        {isOpen && <CommandButton view={view} name="stop" label="Stop" />}
        <button type="button" onClick={() => report.perform(() => downloadReport(run.id))}>
          Report
        </button>
        <Fault text={report.error} />
      </div>
      <p class="facts">
        <span>{run.repository}</span>
        <span>
          <code>{run.branch}</code> from <code>{run.base}</code>
        </span>
        <span>
          started by {run.startedBy} <Ago at={run.createdAt} />
        </span>
        <span>agent: {run.agent}</span>
        {Object.entries(run.links).map(([kind, url]) => (
          <a key={kind} href={url}>
            {LINKS[kind as keyof typeof LINKS]}
          </a>
        ))}
        <span role="status" class={isLive ? "live" : undefined}>
          {isLive ? "Live" : "Connecting…"}
        </span>
      </p>
    </>
  );
}

function LiveRun({ id, tab = "overview", item }: Props): JSX.Element {
  const { events, isLive } = useEvents(id);
  const [writes, setWrites] = useState(0);
  const version = `${events.at(-1)?.number} ${writes}`;
  const loaded = useData<RunDetail>(runApi(id), `${version} ${isLive} ${useClock(RECHECK_MS)}`);
  const run = loaded.data;
  useTitle(run?.title);
  if (!run) return <Pending of={loaded} />;
  const view = { run, version, refresh: () => setWrites((count) => count + 1) };
  return (
    <>
      <Heading view={view} isLive={isLive} />
      <Fault text={loaded.error?.message} />
      <Attention view={view} />
      <nav class="tabs" aria-label="Sections">
        {TABS.map((name) => (
          <a key={name} href={runPath(id, name)} aria-current={name === tab ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      {tab === "overview" && <Overview view={view} />}
      {tab === "stories" && <Stories view={view} chosen={item} />}
      {tab === "attempts" && <Attempts view={view} chosen={item} />}
      {tab === "changes" && (
        <Card title="What has landed">
          <DiffView path={runApi(id, "diff")} version={run.stories.map(({ commit }) => commit).join()} />
        </Card>
      )}
      {tab === "activity" && <Activity view={view} events={events} />}
      {tab === "plan" && <PlanTab view={view} />}
      {tab === "files" && <Files view={view} />}
    </>
  );
}

export function RunPage(props: Props): JSX.Element {
  return <LiveRun {...props} key={props.id} />;
}

function Activity({ view, events }: { view: View; events: LoggedEvent[] }): JSX.Element {
  const notices = useData(runApi(view.run.id, "notices"), view.version, everyPage<NoticeView>);
  return (
    <>
      <Card title="Notices">
        {!notices.data && <Pending of={notices} />}
        {notices.data?.length === 0 && <p class="quiet">None so far.</p>}
        {notices.data?.map(({ id, at, kind, story, text }) => (
          <div key={id}>
            <Badge status={kind} /> <b>{story}</b>{" "}
            <small>
              <Ago at={at} />
            </small>
            <p class="prose">{text}</p>
          </div>
        ))}
      </Card>
      <Card title="Latest events">
        {events.toReversed().map(({ number, at, type, ...rest }) => (
          <details key={number}>
            <summary>
              <small>{new Date(at).toLocaleTimeString()}</small> {type} <b>{"story" in rest && String(rest.story)}</b>
            </summary>
            <pre>{JSON.stringify(rest, undefined, 2)}</pre>
          </details>
        ))}
      </Card>
    </>
  );
}
