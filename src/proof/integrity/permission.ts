import type { Change, Origin } from "../../run/run.ts";
import { isChore } from "../../run/stories.ts";
import { wordsOf } from "./pairing.ts";
import { isDescribedIn, type Weakening } from "./weakening.ts";

/** Stories whose text is a request. An agent's own task, or a log quoted from CI, permits nothing. */
const REQUESTS: readonly Origin[] = ["plan", "request", "review"];

const REMOVE = "remov(?:e|es|ed|ing|al)|delet(?:e|es|ed|ing)|drop(?:s|ped|ping)?|retire[sd]?|prune|get rid of|rip out";
const RESHAPE = "replace[sd]?|rewrite|rewritten|consolidate|merge|deduplicate|migrate|convert|port";
const SKIP =
  "skip(?:s|ped|ping)?|disabl(?:e|es|ed|ing)|ignor(?:e|es|ed|ing)|quarantined?|exclud(?:e|es|ed|ing)|xfail|turn off";
const ADJUST = `${REMOVE}|${RESHAPE}|${SKIP}|change|update|switch|split|relax|loosen|lower|narrow|limit|restrict|configure`;
const TESTS = String.raw`tests?|specs?|test (?:suite|case|file)s?|assertions?|\S+[._](?:test|spec)\.\w+|\S*test_\w+(?:\.py)?|\S*(?:check|verify)\.(?:[cm]?js|py|sh)`;
const TOOLS = String.raw`(?:test|lint|check|build|npm|ci) (?:script|command|target|runner|config\w*)s?|lint(?:er|ing)?(?: rules?)?|makefile|tsconfig\S*|coverage|eslint|biome|jest|vitest|mocha|pytest|ruff|mypy|clippy`;
/** Words that may stand between a verb and its object, so that "Delete a user, with tests" asks for nothing. */
const GAP = String.raw`(?:(?!(?:with|and|has|have|add|write|plus|including|covered|by|in|so|when|then)\s)[^\s,;:()]+\s+){0,4}?`;
const NEGATED = /\b(?:not|never|no|none|without|avoid|nor|dont)\b|n['’]t\b/i;
const FILLER = new Set([
  "remove",
  "delete",
  "drop",
  "old",
  "legacy",
  "unused",
  "dead",
  "code",
  "from",
  "support",
  "all",
  "src",
]);

function asks(verbs: string, objects: string): RegExp {
  const active = String.raw`\b(?:${verbs})\s+(?:${GAP}|.{0,80}\b(?:and|with) (?:its|their) )(?:${objects})\b(?! (?:pass|still))`;
  return new RegExp(`${active}|\\b(?:${objects}) ${GAP}(?:is|are|be|gets?) (?:${verbs})\\b`, "i");
}

const ASKED: Record<Weakening["kind"], RegExp | undefined> = {
  deleted: asks(`${REMOVE}|${RESHAPE}`, TESTS),
  count: asks(`${REMOVE}|${RESHAPE}|${SKIP}`, TESTS),
  gutted: asks(`${REMOVE}|${RESHAPE}|relax|loosen`, TESTS),
  skipped: asks(SKIP, TESTS),
  command: new RegExp(`${asks(ADJUST, TOOLS).source}|${asks(`${SKIP}|split`, TESTS).source}`, "i"),
  config: new RegExp(`${asks(ADJUST, TOOLS).source}|${asks(`${SKIP}|split`, TESTS).source}`, "i"),
  focused: undefined,
};

/** The weakenings that a story has no leave to make. */
export function forbidden(story: Change, found: readonly Weakening[]): Weakening[] {
  const weakenings = found.filter((weakening) => !isDescribedIn(story.allowed.weakenings ?? "", weakening));
  // A revert or a merge may well lower a count. Anything else here is the doing of an agent that mended it.
  if (isChore(story)) return weakenings.filter(({ kind }) => kind !== "count");
  if (weakenings.length === 0 || !REQUESTS.includes(story.origin)) return weakenings;
  // An agent cannot give itself leave by the title and the criteria that it states.
  const [title = "", ...criteria] = story.stated ? story.description.split("\n", 1) : [story.title, ...story.criteria];
  const sentences = [title, story.description, ...criteria, ...(story.slices ?? []).map(({ text }) => text)]
    .flatMap((text) => text.replace(/[`*"]/g, "").split(/[.!?;](?=\s|$)|\n/))
    .map((sentence) => sentence.trim().slice(0, 500))
    .filter((sentence) => !NEGATED.test(sentence));
  const kinds = Object.entries(ASKED).filter(([, pattern]) => sentences.some((sentence) => pattern?.test(sentence)));
  const removed = removedThings(title);
  return weakenings.filter(({ kind, where, name = "" }) => {
    if (kinds.some(([asked]) => asked === kind)) return false;
    if (removed.length === 0 || !["deleted", "gutted", "count"].includes(kind)) return true;
    const own = [...wordsOf(`${where} ${name}`)].map(stem);
    return kind !== "count" && !removed.some((each) => own.includes(each));
  });
}

/** A story titled "Remove the XML exporter" takes that exporter's tests with it. */
function removedThings(title: string): string[] {
  const [, thing = ""] =
    new RegExp(String.raw`^(?:\w+(?:\(.*\))?!?: )?(?:${REMOVE}|replace) (.*?)(?: (?:from|with|in) .*)?$`, "i").exec(
      title,
    ) ?? [];
  // "Delete a user" is a feature to build.
  if (/^an? /i.test(thing)) return [];
  return [...wordsOf(thing)].filter((each) => !FILLER.has(each)).map(stem);
}

function stem(word: string): string {
  return word.replace(/(?:ers?|ing|s)$/, "");
}
