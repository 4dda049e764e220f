import type { Change, Chore, Run } from "../run/run.ts";
import { isChore } from "../run/stories.ts";

/** Ways of starting a subject. The first that most of a history has is its style. */
const PREFIXES = {
  conventional: /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^()]+\))?!?: (?=\S)/,
  area: /^[a-z][a-z\d]*([./_-][a-z][a-z\d]*)*: (?=\S)/,
  tag: /^\[[^\]]+\] (?=\S)/,
  emoji: /^(:\w+:|\p{Extended_Pictographic}\uFE0F?) (?=\S)/u,
};
const FEWEST_COMMITS = 3;
const SHARE = 0.6;
const EXAMPLES = 5;
const WIDTH = 72;

export interface CommitStyle {
  name: keyof typeof PREFIXES;
  /** Recent subjects in that style. */
  examples: string[];
}

export function styleOf(subjects: readonly string[], hasCommitlint: boolean): CommitStyle | undefined {
  for (const name of Object.keys(PREFIXES) as CommitStyle["name"][]) {
    const matching = subjects.filter((subject) => PREFIXES[name].test(subject));
    if (hasCommitlint || matching.length >= Math.max(FEWEST_COMMITS, subjects.length * SHARE))
      return { name, examples: matching.slice(0, EXAMPLES).map((subject) => subject.slice(0, 120)) };
  }
  return undefined;
}

export function hasStyle(subject: string, { name }: CommitStyle): boolean {
  return PREFIXES[name].test(subject);
}

/** Subjects that Ralph can write itself for a story that changes `files`, best first. */
export function subjectsFor(story: Change, files: readonly string[], style: CommitStyle): string[] {
  const [first = "", second] = (files.find((path) => path.includes("/")) ?? files[0] ?? "").toLowerCase().split("/");
  const folder = /^(packages|apps|services|src|libs?|crates)$/.test(first) && second ? second : first;
  const area = /[a-z][a-z-]*[a-z]/.exec(folder)?.[0] ?? "all";
  const type = typeOf(story);
  const scopes = [area, ...style.examples.flatMap((example) => /^\w+\((.+?)\)/.exec(example)?.[1] ?? [])];
  const prefixes = {
    conventional: [`${type}: `, ...scopes.map((scope) => `${type}(${scope}): `)],
    area: [`${area}: `],
    tag: [`[${style.examples.some((example) => /^\[\w+-\d+\]/.test(example)) ? story.id : area}] `],
    emoji: [
      (style.examples[0]?.startsWith(":") ? [":sparkles: ", ":bug: "] : ["✨ ", "🐛 "])[type === "fix" ? 1 : 0] ?? "",
    ],
  }[style.name];
  const capitals = style.examples.filter((example) => /^\p{Lu}/u.test(example.replace(PREFIXES[style.name], "")));
  return [...new Set(prefixes)].map((prefix) =>
    joined(prefix, story.title, capitals.length * 2 > style.examples.length),
  );
}

/** Subjects for a merge, a revert or a progress record, best first. The latest story's shows what is accepted. */
export function choreSubjects(run: Run, story: Chore, style: CommitStyle): string[] {
  const model = run.stories.findLast(({ result }) => result.subject)?.result.subject ?? "";
  const short = story.kind === "record" ? "Record progress" : story.title.replace(/:.*/s, "");
  const worded = [story.title, short].flatMap((title) => [
    reworded(model, title, typeOf(story)),
    ...subjectsFor({ ...story, title }, [], style),
    reworded(model, title),
  ]);
  // commitlint passes over git's own wording of these.
  const plain = story.kind === "merge" ? `Merge branch '${run.base.branch}'` : short;
  return [...new Set([...worded.flatMap((subject) => subject ?? []), plain])];
}

/** Other words in the manner of `subject`, with another conventional type if one is given. */
export function reworded(subject: string, text: string, type?: string): string | undefined {
  const [prefix] = Object.values(PREFIXES).flatMap((pattern) => pattern.exec(subject)?.[0] ?? []);
  if (!prefix) return undefined;
  const retyped = type && PREFIXES.conventional.test(subject) ? prefix.replace(/^\w+/, type).replace("!", "") : prefix;
  return joined(retyped, text, /^\p{Lu}/u.test(subject.slice(prefix.length)));
}

function typeOf(change: Change): string {
  if (isChore(change)) return change.kind === "revert" ? "revert" : "chore";
  const { origin, title, stated } = change;
  if (origin === "refactor") return origin;
  if (origin === "learn") return "docs";
  return ["base-fix", "review", "ci"].includes(origin) || stated?.bug || /^fix\b/i.test(title) ? "fix" : "feat";
}

function joined(prefix: string, text: string, isCapital: boolean): string {
  const words = text.replace(/\s+/g, " ").trim().replace(PREFIXES.conventional, "");
  const whole =
    prefix +
    words.replace(/^\S+/u, (word) => (isCapital ? word.charAt(0).toUpperCase() + word.slice(1) : word.toLowerCase()));
  return (whole.length > WIDTH ? whole.slice(0, WIDTH + 1).replace(/ \S*$|.$/, "") : whole).replace(/[.,:;]+$/, "");
}
