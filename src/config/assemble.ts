import type { AgentConfig } from "./agent.ts";
import type { AgentChoice } from "./agents.ts";
import { type WrittenWorkflow, workflowSchema } from "./hats.ts";
import { presetKeys } from "./presets.ts";
import type { Fault } from "./values.ts";
import { flawsOf } from "./wiring.ts";
import {
  BUILDER,
  CLOSING_REVIEW,
  defaultWorkflow,
  type Hat,
  RUN_BUILT,
  STORY_DONE,
  type Workflow,
} from "./workflow.ts";

type Draft = Omit<Hat, "agent"> & { agent?: AgentChoice };
type Written = NonNullable<WrittenWorkflow["hats"]>;

const SIMPLIFY = "simplify.ready";
const SIMPLIFIER: Draft = {
  id: "simplifier",
  triggers: [SIMPLIFY],
  publishes: [STORY_DONE],
  instructions:
    "The story is built. Make its change simpler without altering what it does: reuse what the repository has, " +
    "remove dead code and needless layers, and improve names. Stay within the change, keep every test, and run them. " +
    "If it is simple already, change nothing.",
};

/** Lays a file's own keys over its preset and the built-in hats. */
export function assembleWorkflow(
  preset: string | undefined,
  own: WrittenWorkflow,
  cast: (choice: AgentChoice, ...path: PropertyKey[]) => AgentConfig | undefined,
): { workflow: Workflow; faults: Fault[] } {
  const base = preset === undefined ? {} : workflowSchema.parse(presetKeys(preset));
  const { start, report, plan, simplify } = { ...defaultWorkflow, ...base, ...own };
  const isSimplified = simplify === true && !report;
  const written = own.hats ?? {};
  const closesItself = Object.entries(written).some(
    ([id, { triggers }]) => id !== CLOSING_REVIEW.id && triggers?.includes(RUN_BUILT),
  );
  const hasOwnTeam = Object.values(written).some(({ triggers }) => triggers?.some((trigger) => trigger !== RUN_BUILT));
  const needsBuilder = BUILDER.id in written || !hasOwnTeam;
  const given = [
    ...(base.hats ? overlay([], base.hats) : needsBuilder ? [{ ...BUILDER, triggers: [start] }] : []),
    ...(simplify ? [SIMPLIFIER] : []),
    ...(closesItself ? [] : [CLOSING_REVIEW]),
  ];
  const drafts = overlay(given, written).filter(({ id }) => isSimplified || !simplify || id !== SIMPLIFIER.id);
  const hats = drafts.map(({ agent: choice, ...draft }): Hat => {
    const agent = choice && cast(choice, "hats", draft.id, "agent");
    const hat = { ...draft, ...(agent && { agent }) };
    return isSimplified && hat.id !== SIMPLIFIER.id ? beforeSimplifier(hat) : hat;
  });
  const misfits = drafts.flatMap((hat) => misfitsOf(hat, report));
  const faults =
    misfits.length > 0
      ? misfits
      : flawsOf(hats, start).map(({ hat, key, message }) => ({
          path: hat && key ? ["hats", hat, key] : [own.start ? "start" : "hats"],
          message,
        }));
  return { workflow: { start, report, plan, hats }, faults };
}

function overlay(given: readonly Draft[], written: Written): Draft[] {
  return [...new Set([...given.map(({ id }) => id), ...Object.keys(written)])].map((id) => {
    const changes = written[id] ?? {};
    const blank = { id, triggers: [], publishes: [], instructions: "" };
    const { default: usual, ...hat }: Draft = { ...blank, ...given.find((each) => each.id === id), ...changes };
    // A default that came with other events does not outlive them.
    const chosen = changes.publishes ? changes.default : usual;
    const silent = chosen ?? (hat.publishes.length === 1 ? hat.publishes[0] : undefined);
    return { ...hat, ...(silent && { default: silent }) };
  });
}

function beforeSimplifier(hat: Hat): Hat {
  if (!hat.publishes.includes(STORY_DONE)) return hat;
  const reroute = (topic: string) => (topic === STORY_DONE ? SIMPLIFY : topic);
  return {
    // With nothing to simplify, the fault is this hat's.
    ...(hat.publishes.length === 1 && { expect: "change" }),
    ...hat,
    publishes: hat.publishes.map(reroute),
    default: hat.default && reroute(hat.default),
    instructions: hat.instructions.replaceAll(STORY_DONE, SIMPLIFY),
  };
}

function misfitsOf({ id, triggers, publishes, expect }: Draft, report: boolean): Fault[] {
  const fault = (key: string, message: string) => [{ path: ["hats", id, key], message }];
  if (triggers.length === 0) return fault("triggers", "is missing; name the events that wake this hat");
  if (publishes.length === 0 && triggers.some((trigger) => trigger !== RUN_BUILT))
    return fault("publishes", `is missing; name the events that end this hat's turn, such as ${STORY_DONE}`);
  if (publishes.includes(RUN_BUILT)) return fault("publishes", `has ${RUN_BUILT}, which only the harness publishes`);
  if (expect && report) return fault("expect", 'cannot be met with "report: true", which keeps no changes');
  if (expect === "red" && publishes.includes(STORY_DONE))
    return fault(
      "expect",
      `is red, so the hat cannot publish ${STORY_DONE}; hand over to one that turns the gates green`,
    );
  return [];
}
