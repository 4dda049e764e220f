import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import type { Story } from "../plan/plan.ts";
import { agentsFor } from "../run/agent-choice.ts";
import type { Gate } from "../run/gates.ts";
import { knownTo } from "../run/memory.ts";
import type { Question, Run } from "../run/run.ts";
import type { Task } from "../run/schedule.ts";
import type { Library } from "./library.ts";
import { mostRelevant } from "./relevance.ts";

const LEARNINGS_BUDGET = 700;
const DECISIONS_BUDGET = 4000;
const FILE_BUDGET = 12_000;
/** These CLIs load AGENTS.md by themselves, as Ralph starts them, so their prompts need not repeat it. */
const READS_AGENTS_MD: readonly AgentConfig["name"][] = ["codex", "copilot", "pi", "amp", "cursor", "kiro"];

/** What every prompt is made from. */
export interface Setting {
  run: Run;
  config: Config;
  library: Library;
}

export function section(title: string, ...parts: (string | undefined | false)[]): string {
  const body = parts.filter(Boolean).join("\n\n").trim();
  return body && `## ${title}\n\n${body}`;
}

export function document(...sections: (string | undefined | false)[]): string {
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

export function lastError(error: string | undefined): string {
  return section("Your last answer was not usable", error);
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");
}

export function block(text: string): string {
  let fence = "```";
  while (text.includes(fence)) fence += "`";
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function earlierRequests({ goal }: Run): string {
  return goal?.requests.length
    ? section("Changes asked for earlier", "The plan shows which of them were kept.", bullets(goal.requests))
    : "";
}

/** For those who judge or mend the whole, since a plan may not hold all that its goal said. */
export function originalGoal(run: Run): string {
  if (!run.goal) return "";
  const lead = "The stories come from this. People may have changed them since, and left things out on purpose.";
  return document(section("Goal", lead, block(run.goal.text)), earlierRequests(run)).trim();
}

export function gates(list: readonly Gate[]): string {
  if (list.length === 0)
    return section("Checks", "None yet. Add tests, and a standard way to run them, where the story allows.");
  return section(
    "Checks",
    "These must pass in a clean checkout:",
    bullets(list.map(({ run, typed = run }) => `\`${typed}\``)),
  );
}

export function withinBudget(text: string, path: string): string {
  return text.length > FILE_BUDGET ? `${text.slice(0, FILE_BUDGET)}\n\nRead the rest in ${path}.` : text;
}

/** What the repository and its config say to every agent. */
export function standingOrders({ run, config, library }: Setting, task: Task): string {
  const [agent] = agentsFor(run, config, task);
  return document(
    section("Guardrails", bullets(config.guardrails)),
    library.custom &&
      section(
        "The repository's own prompt",
        "Where it disagrees with the rules above, they win.",
        withinBudget(library.custom.text, library.custom.path),
      ),
    !READS_AGENTS_MD.includes(agent.name) &&
      library.agentsMd &&
      section("AGENTS.md", withinBudget(library.agentsMd, "AGENTS.md")),
    library.skills.length > 0 &&
      section(
        "Skills",
        `When one fits the work, read it with \`git show ${run.base.commit.slice(0, 12)}:<path>\` and follow it.`,
        bullets(library.skills.map(({ path, description }) => `${path}: ${description}`)),
      ),
  ).trim();
}

/** What people and earlier sessions have said. It changes during a run, so it follows the stable part. */
export function guidance({ run, library }: Setting, topic: string, story?: string): string {
  const known = run.settings.memory ? knownTo(run, library.memories) : [];
  const learned = mostRelevant(known, ({ text, tags }) => `${text} ${tags.join(" ")}`, topic, LEARNINGS_BUDGET);
  const answered = run.questions.filter(({ kind, answer }) => answer && ["agent", "plan", "goal"].includes(kind));
  const decision = ({ text, answer }: Question) => `${text}\nAnswer: ${answer?.text}`;
  const isOwn = ({ parks, kind }: Question) => kind === "goal" || (story !== undefined && parks.includes(story));
  const others = mostRelevant(
    answered.filter((question) => !isOwn(question)),
    decision,
    topic,
    DECISIONS_BUDGET,
  );
  const { comments = [] } = run.guidance.discussion ?? {};
  return document(
    section(
      "Learned so far",
      bullets(learned.map(({ text }) => text)),
      learned.length < known.length && "More: `ralph tools memory search <words>`.",
    ),
    comments.length > 0 &&
      section(
        "Maintainers' comments on the issue",
        "Oldest first. Where one corrects the issue or an earlier comment, follow it.",
        bullets(comments.map(({ by, text }) => `${by}: ${text}`)),
      ),
    section("Decisions made", bullets([...others, ...answered.filter(isOwn)].map(decision))),
    section("Instructions from the team", bullets(run.guidance.steering.map(({ text }) => text))),
  ).trim();
}

export function storyEntry({ id, title }: Pick<Story, "id" | "title">, text: string): string {
  return `### ${id} ${title}\n\n${text}`.trim();
}

export function storyText(story: Pick<Story, "description"> & Partial<Story>): string {
  const criteria =
    story.criteria?.length &&
    `Acceptance criteria:\n${story.criteria.map((criterion, index) => `${index + 1}. ${criterion}`).join("\n")}`;
  const checks =
    story.checks?.length &&
    `The plan offers these commands as proof:\n${bullets(story.checks.map((check) => `\`${check}\``))}`;
  return [story.description.trim(), criteria, checks].filter(Boolean).join("\n\n");
}
