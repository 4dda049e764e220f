import { tally } from "../proof/criteria.ts";
import type { RunStory } from "../run/run.ts";
import { landingOf } from "../run/stories.ts";
import { counted } from "./figures.ts";
import { commitLink, type Links } from "./links.ts";
import { type Block, facts, folded, list, page, section, series, table } from "./page.ts";
import { criteriaTable, evidenceOf, newTestsSentence, provenShare, requirementsOf, standingText } from "./proof.ts";
import { storyName } from "./stories.ts";
import { code, inline } from "./text.ts";

const SENSITIVE =
  /(?:^|[/._-])(?:auth\w*|login|sessions?|passwords?|crypto|secrets?|permissions?|payments?|billing|migrations?)(?:[/._-]|$)|^\.github\//i;
/** Bytes for each part, which together leave room for the rest of the body. */
const ROOM = { stories: 18_000, unproven: 6000, dependencies: 2000, merged: 1000, evidence: 14_000, story: 3000 };

interface Risk {
  story: RunStory;
  score: number;
  reasons: string[];
}

function riskOf(story: RunStory): Risk {
  const { proven, total } = tally([story]);
  const tried = (kind: string) => story.attempts.some((attempt) => attempt.kind === kind);
  const sensitive = story.files?.find((path) => SENSITIVE.test(path));
  const dependencies = story.inspection.newDependencies?.length ?? 0;
  const { changedChecks } = story.inspection;
  const signs: [weight: number, reason: Block][] = [
    [8, changedChecks?.effect && "changes existing checks"],
    [1, !changedChecks?.effect && Boolean(changedChecks?.files.length) && "edits existing checks"],
    [6, landingOf(story)?.gates.length === 0 && "not verified by any gate"],
    [4, story.inspection.newTests === "pass" && "new tests pass without it"],
    [3, sensitive && `touches ${code(sensitive.slice(0, 80))}`],
    [3, dependencies > 0 && counted(dependencies, "new dependency", "new dependencies")],
    [2, story.inspection.newTests === "none" && "no new tests"],
    [2, tried("resolve") && "resolved a conflict"],
    [1, Boolean(landingOf(story)?.merged) && "merged by syntax"],
    [1, tried("repair") && "needed repair"],
  ];
  const seen = signs.filter(([, reason]) => reason);
  const score = Math.log10(1 + (story.inspection.lines ?? 0)) + (total > 0 ? (4 * (total - proven)) / total : 2);
  return {
    story,
    score: seen.reduce((sum, [weight]) => sum + weight, score),
    reasons: seen.map(([, reason]) => `${reason}`),
  };
}

/** Where a reviewer's time is best spent among the stories that landed. */
export function reviewGuide(landed: readonly RunStory[], links: Links): string[] {
  const risks = landed.map(riskOf).sort((a, b) => b.score - a.score);
  const stories = risks.map(({ story }) => story);
  const share = provenShare(landed);
  const unproven = stories.flatMap((story) =>
    requirementsOf(story).flatMap((requirement) => (requirement.standing === "proven" ? [] : { story, requirement })),
  );
  const dependencies = stories.flatMap(({ id, inspection: { newDependencies = [] } }) =>
    newDependencies.map((name) => ({ id, name })),
  );
  const merged = stories.flatMap((story) => (landingOf(story)?.merged ?? []).map((path) => ({ id: story.id, path })));
  return [
    section(
      "Review guide",
      landed.length > 0 && facts(landed.length > 1 && "Riskiest first", share),
      table(["Story", "Commit", "Proof", "Worth a look"], risks, (risk) => row(risk, links), ROOM.stories),
    ),
    section(
      "Not proven",
      list(
        unproven,
        ({ story, requirement }) =>
          facts(
            `**${inline(story.id, 40)}** ${inline(requirement.text, 200)}`,
            standingText(requirement),
            evidenceOf(requirement),
          ),
        ROOM.unproven,
      ),
    ),
    section(
      "New dependencies",
      list(dependencies, ({ id, name }) => `${code(name)} in ${inline(id, 40)}`, ROOM.dependencies),
    ),
    section(
      "Merged by syntax",
      list(merged, ({ id, path }) => `${code(path.slice(0, 200))} in ${inline(id, 40)}`, ROOM.merged),
    ),
    folded(
      "Evidence for each criterion",
      series(
        stories.filter((story) => requirementsOf(story).some(({ evidence }) => evidence.length > 0)),
        (story) => page(storyName(story), criteriaTable(story, ROOM.story), newTestsSentence(story)),
        ROOM.evidence,
      ),
    ),
  ];
}

function row({ story, reasons }: Risk, links: Links): string[] {
  const landing = landingOf(story);
  const commit = [
    landing && commitLink(landing.commit, links),
    story.inspection.lines !== undefined && counted(story.inspection.lines, "line"),
  ];
  const proof = [provenShare([story]), story.inspection.newTests === "fail" && "new tests fail without it"];
  return [
    storyName(story) + (story.result.summary ? `<br>${inline(story.result.summary, 300)}` : ""),
    commit.filter(Boolean).join("<br>"),
    proof.filter(Boolean).join("; "),
    reasons.join(", "),
  ];
}
