import type { Change, Question, Run } from "../run/run.ts";
import { changeById } from "../run/stories.ts";
import { moment } from "./figures.ts";
import { outputBlock } from "./gates.ts";
import { commitLink, type Links } from "./links.ts";
import { list, page, quote } from "./page.ts";
import { restartAdvice } from "./state.ts";
import { storyIds, storyPhrase } from "./stories.ts";
import { code, inline, prose } from "./text.ts";

/** Comes after all quoted text, so that a tick box inside that text is never read as an option. */
const OPTIONS_MARK = "<!-- options -->";

/** Only a plain account name becomes a mention: a bot reads none, and anything else could name a team. */
export function addressed(run: Run, sentence: string): string {
  if (!/^\w[\w-]{0,38}$/.test(run.startedBy)) return sentence.replace(/^./, (first) => first.toUpperCase());
  return `@${run.startedBy}, ${sentence}`;
}

/** It changes only when the question closes, so a rewrite never erases a fresh tick. */
export function decisionComment(run: Run, question: Question, links: Links): string {
  const { answer, withdrawn } = question;
  const story = changeById(run, question.story);
  const isOpen = !answer && !withdrawn;
  return page(
    `## ${isOpen ? "❓" : "☑️"} DECISION ${inline(question.id, 20)}${answer ? ": answered" : withdrawn ? ": withdrawn" : ""}`,
    addressed(run, opening(question, story)),
    `### ${inline(question.text, 2000)}`,
    contextOf(question),
    isOpen && needsLeave(question) && story?.work && `Its whole change is in ${commitLink(story.work.commit, links)}.`,
    OPTIONS_MARK,
    question.options.map((option, index) => optionLine(question, option, index + 1)).join("\n"),
    ...(isOpen ? howToAnswer(question) : [closing(question)]),
    isOpen && question.kind === "base" && restartAdvice(run),
  );
}

function needsLeave({ kind }: Question): boolean {
  return kind === "protect" || kind === "integrity" || kind === "credential";
}

function opening(question: Question, story: Change | undefined): string {
  if (!story) return "Ralph has a question.";
  return needsLeave(question)
    ? `${storyPhrase(story)} cannot land without your say.`
    : `a question came up in ${storyPhrase(story)}.`;
}

function contextOf({ kind, text, context = "" }: Question): string {
  if (kind === "base" || kind === "integrity") return outputBlock(context, 4000);
  if (kind === "protect" || kind === "credential") {
    const unnamed = context.split("\n").filter((path) => !text.includes(path));
    return page(
      unnamed.length > 0 && "And these:",
      list(unnamed, (path) => code(path.slice(-200)), 4000),
    );
  }
  return context.trim() && quote(prose(context, 4000));
}

function optionLine({ answer, recommended }: Question, option: string, number: number): string {
  const box = answer?.text === option ? "[x]" : "[ ]";
  return `- ${box} **${number}.** ${inline(option, 500)}${number === recommended ? " _(recommended)_" : ""}`;
}

function howToAnswer({ id, kind, options, parks, deadline, recommended }: Question): string[] {
  const command = code(`/ralph answer ${id} <your answer>`);
  const how =
    options.length > 0 ? `Tick an option, reply with its number, or comment ${command}.` : `Comment ${command}.`;
  const waits = ["base", "goal", "ticked", "review", "objections"].includes(kind)
    ? "The run waits for the answer."
    : parks.length > 0 &&
      `${storyIds(parks)} ${parks.length > 1 ? "wait" : "waits"} for the answer; other work goes on.`;
  const fallback =
    deadline && recommended && `With no answer by ${moment(deadline)}, Ralph takes option ${recommended}.`;
  return [how, [waits, fallback].filter(Boolean).join(" ")];
}

function closing({ answer }: Question): string {
  if (!answer) return "This question no longer needs an answer.";
  const who = answer.by ? `Answered by **${inline(answer.by, 60)}**` : "Ralph took the recommendation";
  return `${who}: ${inline(answer.text, 2000)}`;
}

/** The numbers of the options that are ticked in a DECISION comment. */
export function tickedOptions(markdown: string): number[] {
  const start = markdown.lastIndexOf(OPTIONS_MARK);
  if (start < 0) return [];
  return [...markdown.slice(start).matchAll(/^[-*+] \[x\] \*\*(\d+)\.\*\*/gim)].map((match) => Number(match[1]));
}
