import { isDeepStrictEqual } from "node:util";
import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { BUILDER, type Hat, RUN_BUILT, route } from "../config/workflow.ts";
import type { Run } from "./run.ts";
import type { Task } from "./schedule.ts";
import { asStory } from "./stories.ts";

/** Stories that mend or tidy are too small to need a whole team. */
const HATLESS = ["base-fix", "refactor", "learn", "ci", "review", "request"];

export function hatFor(config: Config, { kind, change }: Task): Hat | undefined {
  const story = asStory(change);
  const { hats, start } = config.workflow;
  if (kind === "review") return route(hats, RUN_BUILT);
  return kind === "implement" && story && !HATLESS.includes(story.origin)
    ? route(hats, story.hats.signal?.topic ?? start)
    : undefined;
}

/** Whether a goal's first session may build it: only where that passes by no approval, hat or agent that the config asks for. */
export function mayBuildGoal(run: Run, config: Config): boolean {
  const { planning, settings, options } = run;
  const isFirst = planning !== undefined && run.revision === 0 && !planning.previous && !options.selection.only;
  const { agent, agents, workflow } = config;
  const isPlain = !workflow.report && isDeepStrictEqual(route(workflow.hats, workflow.start), BUILDER);
  const isSameAgent = isDeepStrictEqual(agents.plan ?? agent, agents.implement ?? agent);
  return isFirst && isPlain && isSameAgent && (settings.approval !== "always" || run.options.yolo);
}

export function agentLabel({ name, model, command }: AgentConfig, config: Config): string {
  // Commands are kept out of the Run, so they are told apart by their place in the config.
  const place = everyAgent(config).findIndex((agent) => agent.command === command);
  return [name, model, command !== undefined && place > 0 && `#${place + 1}`].filter(Boolean).join(" ");
}

export function everyAgent(config: Config): AgentConfig[] {
  const hats = config.workflow.hats.flatMap(({ agent }) => agent ?? []);
  return [
    config.agent,
    ...Object.values(config.agents),
    ...hats,
    ...config.fallback,
    ...(config.escalate ? [config.escalate.agent] : []),
  ];
}

/** The agents that may take a task, in order of preference. */
export function agentsFor(run: Run, config: Config, task: Task): [AgentConfig, ...AgentConfig[]] {
  const { escalate, agents, fallback } = config;
  const failures = task.change?.tries.conflict?.failures ?? task.change?.tries.failures ?? 0;
  const own =
    escalate && failures >= escalate.after
      ? escalate.agent
      : (hatFor(config, task)?.agent ?? agents[task.kind] ?? config.agent);
  const [first = own, ...rest] = [own, ...fallback].filter(
    (agent) => !run.usage.resting.some((each) => each.agent === agentLabel(agent, config)),
  );
  return [first, ...rest];
}
