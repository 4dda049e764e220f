import type { JSX } from "preact";
import { counted } from "../../report/figures.ts";
import type { StoryView } from "../schemas.ts";
import { runApi, runPath } from "./api.ts";
import { AttemptTable, useAttempts } from "./attempts.tsx";
import { CommandButton, type View } from "./commands.tsx";
import { Badge, Card, DiffView } from "./parts.tsx";

const SET_ASIDE = ["skipped", "reverted", "satisfied", "manual", "deferred"];

export function StoryText({ story }: { story: StoryView }): JSX.Element {
  return (
    <>
      <p class="prose">{story.description}</p>
      <ul>
        {story.criteria.map((criterion, index) => (
          <li key={index}>{criterion}</li>
        ))}
      </ul>
      {story.needs.length > 0 && <p class="quiet">After {story.needs.join(", ")}</p>}
    </>
  );
}

export function StoryActions({ view, story: { id, status, commit } }: { view: View; story: StoryView }): JSX.Element {
  const about = { view, text: id };
  const isOpen = !["done", "proposed", "reverting"].includes(status);
  return (
    <div class="row">
      {(["blocked", "removed", ...SET_ASIDE].includes(status) || (status === "done" && !commit)) && (
        <CommandButton {...about} name="retry" label="Retry" primary />
      )}
      {isOpen && !SET_ASIDE.includes(status) && <CommandButton {...about} name="skip" label="Skip" />}
      {isOpen && <CommandButton {...about} name="done" label="A person did it" />}
      {status === "done" && commit && (
        <CommandButton {...about} name="revert" label="Revert" warning={`Undo ${id} and all that builds on it?`} />
      )}
    </div>
  );
}

function Story({ view, story }: { view: View; story: StoryView }): JSX.Element {
  const attempts = useAttempts(view).data?.filter((attempt) => attempt.story === story.id) ?? [];
  const diff = `${runApi(view.run.id, "diff")}?story=${encodeURIComponent(story.id)}`;
  return (
    <Card title={`${story.id} ${story.title}`}>
      <p>
        <Badge status={story.status} /> {story.reason}
      </p>
      <StoryText story={story} />
      <StoryActions view={view} story={story} />
      {attempts.length > 0 && (
        <>
          <h3>Attempts</h3>
          <AttemptTable view={view} attempts={attempts} />
          <h3>Change</h3>
          <DiffView path={diff} version={`${story.status} ${story.commit}`} />
        </>
      )}
    </Card>
  );
}

export function Stories({ view, chosen }: { view: View; chosen?: string }): JSX.Element {
  const { id, stories: adopted, proposal } = view.run;
  const stories = adopted.length > 0 ? adopted : (proposal?.stories ?? []);
  const story = stories.find((each) => each.id === chosen);
  if (story) return <Story key={story.id} view={view} story={story} />;
  if (stories.length === 0) return <p class="card quiet">There is no plan yet.</p>;
  return (
    <ul class="card runs">
      {stories.map((each) => (
        <li key={each.id}>
          <div>
            <a href={runPath(id, "stories", each.id)}>
              {each.id} {each.title}
            </a>
            <small>
              {[
                each.phase,
                counted(each.attempts, "attempt"),
                each.commit?.slice(0, 7),
                each.status === "done" && !each.verified && "not verified",
              ]
                .filter(Boolean)
                .join(" · ")}
            </small>
          </div>
          <Badge status={each.status} />
        </li>
      ))}
    </ul>
  );
}
