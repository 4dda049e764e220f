import type { JSX } from "preact";
import type { RunDetail } from "../schemas.ts";
import { runPath } from "./api.ts";
import { CommandButton, CommandForm, mayCommand, type View } from "./commands.tsx";
import { Card } from "./parts.tsx";
import { StoryActions, StoryText } from "./stories.tsx";

function Question({ view, question }: { view: View; question: RunDetail["questions"][number] }): JSX.Element {
  const { id, story, text, context, options, recommended } = question;
  return (
    <Card title={`Question ${id}${story ? ` about ${story}` : ""}`}>
      <p class="prose">{text}</p>
      {context && <pre>{context}</pre>}
      <div class="row">
        {options.map((option, index) => {
          const isRecommended = index + 1 === recommended;
          const label = isRecommended ? `${option} (recommended)` : option;
          const answer = { view, name: "answer", text: `${id} ${index + 1}`, label, primary: isRecommended };
          return mayCommand(view) ? (
            <CommandButton key={index} {...answer} as="option" />
          ) : (
            <span key={index} class="badge plain">
              {label}
            </span>
          );
        })}
      </div>
      <CommandForm view={view} name="answer" text={id} as="text" prompt="Answer in your own words" label="Answer" />
    </Card>
  );
}

/** Everything that waits for a person. */
export function Attention({ view }: { view: View }): JSX.Element | null {
  const { id, hold, stalled, proposal, questions, stories, closed } = view.run;
  if (closed) return null;
  return (
    <div class="attention">
      {hold && (
        <Card title="On hold">
          <p class="prose">{hold.reason}</p>
          {hold.kind === "budget" && (
            <CommandForm view={view} name="budget" prompt="New total, in dollars" label="Raise the budget" />
          )}
        </Card>
      )}
      {stalled && <Card title="No worker has this run">There is work to do. Resume starts a worker.</Card>}
      {proposal && (
        <Card title="The plan waits for approval">
          {proposal.overview && <p class="prose overview">{proposal.overview}</p>}
          {proposal.stories.map((story) => (
            <details key={story.id}>
              <summary>
                <b>{story.id}</b> {story.title}
              </summary>
              <StoryText story={story} />
            </details>
          ))}
          <div class="row">
            <CommandButton view={view} name="approve" label="Approve" primary />
            <CommandButton view={view} name="reject" label="Reject" warning="Drop this plan?" />
            {mayCommand(view) && (
              <a class="button" href={runPath(id, "plan")}>
                Edit the plan
              </a>
            )}
          </div>
          <CommandForm view={view} name="revise" prompt="What should change?" label="Revise" />
        </Card>
      )}
      {questions.map((question) => (
        <Question key={question.id} view={view} question={question} />
      ))}
      {stories
        .filter(({ status }) => status === "blocked")
        .map((story) => (
          <Card key={story.id} title={`${story.id} is blocked`}>
            <p class="prose">{story.reason}</p>
            <StoryActions view={view} story={story} />
          </Card>
        ))}
    </div>
  );
}
