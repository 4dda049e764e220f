import type { JSX } from "preact";
import { counted, dollars, duration } from "../../report/figures.ts";
import type { RunDetail } from "../schemas.ts";
import { useAttempts } from "./attempts.tsx";
import { Bars, StepChart } from "./charts.tsx";
import { CommandForm, mayCommand, type View } from "./commands.tsx";
import { StoryGraph } from "./graph.tsx";
import { Card, compact, Figure, money, toneOf, wordFor } from "./parts.tsx";
import { Timeline } from "./timeline.tsx";

function Figures({ run }: { run: RunDetail }): JSX.Element {
  const { storiesPerHour, activeMs, projection } = run.statistics;
  const { finishAt, usd } = projection;
  const estimated = run.estimatedUsd ? `, ${dollars(run.estimatedUsd)} estimated` : "";
  const unknown = run.usd && run.attemptsOfUnknownCost ? `, plus ${run.attemptsOfUnknownCost} unknown` : "";
  const gates = run.gates.map(({ name, waived, flaky }) => name + (waived ? " (waived)" : flaky ? " (flaky)" : ""));
  return (
    <dl class="figures card">
      <Figure
        label="Stories done"
        value={`${run.done} of ${run.total}`}
        note={`gates: ${gates.join(", ") || "none"}`}
      />
      <Figure label="Cost" value={money(run.usd)} note={`of ${dollars(run.budget)}${estimated}${unknown}`} />
      <Figure label="Active time" value={activeMs ? duration(activeMs) : "–"} />
      <Figure label="Velocity" value={storiesPerHour ? compact(storiesPerHour) : "–"} note="stories an hour" />
      <Figure
        label="Projected finish"
        value={finishAt ? new Date(finishAt).toLocaleTimeString([], { timeStyle: "short" }) : "–"}
        note={finishAt && finishAt > Date.now() ? `in ${duration(finishAt - Date.now())}` : undefined}
      />
      <Figure label="Projected cost" value={usd === undefined ? "–" : dollars(usd)} />
    </dl>
  );
}

export function Overview({ view }: { view: View }): JSX.Element {
  const { run } = view;
  const { burnDown, cost, outcomes, phases } = run.statistics;
  const attempts = useAttempts(view).data ?? [];
  return (
    <>
      <Figures run={run} />
      <Card title="Story graph">
        <StoryGraph run={run} />
      </Card>
      <Card title="Attempts by slot">
        <Timeline run={run} attempts={attempts} />
      </Card>
      <div class="pair">
        <Card title="Burn-down">
          <StepChart
            label="Stories left"
            points={burnDown.map(({ at, stories }) => [at, stories])}
            until={run.updatedAt}
            format={String}
            steps={[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]}
          />
        </Card>
        <Card title="Cost over time">
          <StepChart
            label="Spent"
            points={cost.map(({ at, usd }) => [at, usd])}
            until={run.updatedAt}
            format={dollars}
          />
        </Card>
        <Card title="Attempts by outcome">
          <Bars
            rows={outcomes.map(({ outcome, attempts }) => ({
              label: wordFor(outcome),
              value: attempts,
              text: counted(attempts, "attempt"),
              tone: toneOf(outcome),
            }))}
          />
        </Card>
        <Card title="Tokens by phase">
          <Bars
            rows={phases.map(({ phase, tokens: { input, cached, output } }) => ({
              label: phase,
              value: input + cached + output,
              text: `${compact(input)} in, ${compact(cached)} cached, ${compact(output)} out`,
              tone: "busy",
            }))}
          />
        </Card>
      </div>
      {(mayCommand(view) || run.steering.length > 0) && (
        <Card title="Guidance">
          {run.steering.map(({ text, by }, index) => (
            <p key={index} class="prose">
              <b>{by}:</b> {text}
            </p>
          ))}
          <CommandForm view={view} name="steer" prompt="Guidance for every later attempt" label="Steer" />
          <CommandForm view={view} name="add" prompt="Another story for this run" label="Add" />
        </Card>
      )}
    </>
  );
}
