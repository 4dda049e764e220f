import { criteriaOf, planChecksOf, type Requirement, tally } from "../proof/criteria.ts";
import type { NewTests, RunStory } from "../run/run.ts";
import type { Standing } from "../run/standing.ts";
import { isIn, landingOf } from "../run/stories.ts";
import { counted, grouped } from "./figures.ts";
import { table } from "./page.ts";
import { code, inline } from "./text.ts";

const STANDINGS: Record<Standing, string> = {
  proven: "✅ Proven",
  holds: "☑️ Holds",
  reviewed: "👁️ Reviewed",
  unchecked: "⚪ Unproven",
  failed: "❌ Failed",
};

const NEW_TESTS: Record<NewTests, string> = {
  fail: "Its new tests fail without the change.",
  pass: "⚠️ Its new tests pass without the change too.",
  none: "No new tests were found.",
  unknown: "Its new tests could not be tried without the change.",
};
const MOST_EVIDENCE = 3;
const MOST_OPEN = 10;

export function requirementsOf(story: RunStory): Requirement[] {
  return [...criteriaOf(story), ...planChecksOf(story)];
}

export function evidenceOf({ evidence }: Requirement): string {
  const shown = evidence
    .slice(0, MOST_EVIDENCE)
    .map((each) => code(each.length > 200 ? `${each.slice(0, 200)}…` : each));
  return shown.join(", ") + (evidence.length > MOST_EVIDENCE ? ` and ${evidence.length - MOST_EVIDENCE} more` : "");
}

export function standingText({ standing, needsPerson }: Requirement): string {
  return needsPerson && standing === "unchecked" ? "🙋 Needs a person" : STANDINGS[standing];
}

export function criteriaTable(story: RunStory, room: number): string {
  return table(
    ["Criterion", "Result", "Evidence"],
    requirementsOf(story),
    (requirement) => [
      inline(requirement.text, 300),
      standingText(requirement).replaceAll(" ", "&nbsp;"),
      evidenceOf(requirement) || "None given",
    ],
    room,
  );
}

export function newTestsSentence({ inspection: { newTests } }: RunStory): string {
  return newTests ? NEW_TESTS[newTests] : "";
}

/** Empty when the stories have no criteria. */
export function provenShare(stories: readonly RunStory[]): string {
  const { proven, holds, reviewed, failed, total } = tally(stories);
  if (total === 0) return "";
  const others = [
    holds && `${holds} ${holds === 1 ? "holds" : "hold"} without the change too`,
    reviewed && `${reviewed} reviewed`,
    failed && `${failed} failed`,
  ];
  return [`${grouped(proven)} of ${counted(total, "criterion", "criteria")} proven`, ...others]
    .filter(Boolean)
    .join(", ");
}

export function landedStories(stories: readonly RunStory[]): RunStory[] {
  return stories.filter(landingOf);
}

/** The short form, in plain text. */
export function proofLine(stories: readonly RunStory[]): string {
  const landed = stories.filter((story) => isIn(story, "done", "satisfied"));
  const idle = landed.filter(({ inspection }) => inspection.newTests === "pass").map(({ id }) => id);
  const named = idle.slice(0, 5).join(", ") + (idle.length > 5 ? ", …" : "");
  const parts = [provenShare(landed), named && `new tests pass without the change in ${named}`].filter(Boolean);
  const open = landed.flatMap((story) =>
    criteriaOf(story).flatMap(({ text, standing, needsPerson }) =>
      standing === "unchecked"
        ? `\n  ${needsPerson ? "needs a person" : "unproven"}: ${story.id} ${text.slice(0, 200)}`
        : [],
    ),
  );
  const more = open.length > MOST_OPEN ? `\n  and ${open.length - MOST_OPEN} more` : "";
  return parts.length > 0 ? `Proof: ${parts.join("; ")}${open.slice(0, MOST_OPEN).join("")}${more}` : "";
}
