import type { z } from "zod";
import type { AgentConfig } from "./agent.ts";
import { type AgentChoice, teamOf } from "./agents.ts";
import { assembleWorkflow } from "./assemble.ts";
import { type Config, defaultConfig, type Overrides } from "./config.ts";
import type { WrittenWorkflow } from "./hats.ts";
import type { configSchema } from "./schema.ts";
import type { Fault } from "./values.ts";
import { CLOSING_REVIEW, RUN_BUILT } from "./workflow.ts";

const ESCALATE_AFTER = 2;

/** Puts a file's keys, the overrides and the defaults together. */
export function resolve(
  written: z.output<typeof configSchema>,
  overrides: Overrides,
): { config: Config } | { faults: Fault[] } | { error: string } {
  const { agent = {}, agents = {}, fallback = [], escalate, preset, ...rest } = written;
  const { hats: _hats, start: _start, simplify: _simplify, report: _report, plan: _plan, ...plain } = rest;
  const { after, ...stronger } = escalate ?? {};
  const defaults = structuredClone(defaultConfig);
  const limits = { ...defaults.limits, ...plain.limits, ...overrides.limits };
  const team = teamOf(agent, [...fallback, stronger, ...Object.values(agents)], overrides);
  const faults: Fault[] = [];

  function checked(chosen: AgentConfig | undefined, path: PropertyKey[]): AgentConfig | undefined {
    if (chosen?.name === "command" && !chosen.command)
      faults.push({ path, message: "needs its command, as in {command: ./my-agent}" });
    return chosen;
  }
  const cast = (choice: AgentChoice, ...path: PropertyKey[]) => checked(team.cast(choice), path);

  if (overrides.agent === "command" && !team.main.command)
    return { error: 'The agent "command" was chosen, but the config has none. Add "agent: {command: ./my-agent}".' };
  checked(team.main, ["agent"]);
  const own = assembleWorkflow(preset, rest, cast);
  const isSwapped = overrides.preset !== undefined && overrides.preset !== preset;
  const { workflow } = isSwapped ? assembleWorkflow(overrides.preset, portable(rest), cast) : own;
  faults.push(...own.faults);
  const heir = escalate && cast(stronger, "escalate");
  const config: Config = {
    ...defaults,
    ...plain,
    ...(overrides.parallel && { parallel: overrides.parallel }),
    limits,
    workflow,
    agent: team.main,
    agents: Object.fromEntries(
      Object.entries(agents).flatMap(([kind, choice]) => {
        const chosen = cast(choice, "agents", kind);
        return chosen ? [[kind, chosen]] : [];
      }),
    ),
    fallback: fallback.flatMap((choice, index) => cast(choice, "fallback", index) ?? []),
    ...(heir && { escalate: { agent: heir, after: after ?? (limits.attempts === 2 ? 1 : ESCALATE_AFTER) } }),
  };
  return faults.length > 0 ? { faults } : { config };
}

/** What still makes sense under another preset: the file's hats were wired for its own. */
function portable({ hats, simplify }: WrittenWorkflow): WrittenWorkflow {
  const closing = Object.entries(hats ?? {}).filter(([id, { triggers }]) =>
    triggers ? triggers.join() === RUN_BUILT : id === CLOSING_REVIEW.id,
  );
  return { hats: Object.fromEntries(closing), ...(simplify && { simplify }) };
}
