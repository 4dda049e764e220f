import { readDollars } from "../config/dollars.ts";

export type Command =
  | { name: "status" | "approve" | "reject" | "pause" | "resume" | "stop" | "learn" | "report" | "help" }
  | { name: "revise" | "steer" | "add"; text: string }
  /** `as` says whether a number is an option's place or the answer itself. */
  | { name: "answer"; question?: string; text: string; as?: "option" | "text" }
  | { name: "retry" | "prompt"; story?: string }
  | { name: "skip" | "done" | "revert"; story: string }
  | { name: "budget"; usd: number };

export type ParsedCommand = { command: Command } | { error: string };

/** `usage` is what follows `/ralph` in a comment and `ralph` in a terminal. */
export const COMMANDS: readonly { name: Command["name"]; usage: string; help: string }[] = [
  { name: "status", usage: "status", help: "Show where the run stands" },
  { name: "approve", usage: "approve", help: "Accept the plan and start work" },
  { name: "reject", usage: "reject", help: "Drop the plan that waits for approval" },
  { name: "revise", usage: "revise <text>", help: "Ask for changes to the plan" },
  { name: "answer", usage: "answer [question] <text>", help: "Answer a question, by an option's number or in words" },
  { name: "steer", usage: "steer <text>", help: "Give guidance to every later attempt" },
  { name: "pause", usage: "pause", help: "Let running attempts finish and start no more" },
  { name: "resume", usage: "resume", help: "Continue a paused or stopped run" },
  { name: "stop", usage: "stop", help: "End running attempts now and keep their work" },
  { name: "retry", usage: "retry [story]", help: "Try a story again, or all that are blocked" },
  { name: "skip", usage: "skip <story>", help: "Leave a story out" },
  { name: "done", usage: "done <story>", help: "Record that a person did a story" },
  { name: "revert", usage: "revert <story>", help: "Add commits that undo a story and its dependants" },
  { name: "add", usage: "add <text>", help: "Add a story to the run" },
  { name: "budget", usage: "budget <usd>", help: "Set the most that the run may spend" },
  { name: "learn", usage: "learn", help: "Turn what the run learned into notes for later runs" },
  { name: "report", usage: "report", help: "Show the run's time, cost and attempts" },
  { name: "prompt", usage: "prompt [story]", help: "Show the prompt that a story's agent gets" },
  { name: "help", usage: "help", help: "List the commands" },
];

const LONGEST_TEXT = 20_000;
const LONGEST_STORY_ID = 200;

/** Builds a command from its name and whatever was typed after it. */
export function commandFromWords(name: string, rest: string): ParsedCommand {
  const known = COMMANDS.find((entry) => entry.name === name.trim().toLowerCase());
  if (!known) return { error: `There is no command ${JSON.stringify(name.slice(0, 40))}. "help" lists them.` };
  const text = rest.trim();
  const built = text.length > LONGEST_TEXT ? `takes at most ${LONGEST_TEXT} characters` : build(known.name, text);
  return typeof built === "string" ? { error: `"${known.name}" ${built}. Usage: ${known.usage}` } : { command: built };
}

/** The command, or what is wrong with its text. */
function build(name: Command["name"], text: string): Command | string {
  switch (name) {
    case "revise":
    case "steer":
    case "add":
      return text ? { name, text } : "needs some text";
    case "answer": {
      const [named = "", number] = /^q(\d{1,6})(?:[:,.]?\s+|[:,.]?$|:)/i.exec(text) ?? [];
      const answer = text.slice(named.length);
      if (!answer) return "needs an option's number or some text";
      return { name, ...(number && { question: `Q${Number(number)}` }), text: answer };
    }
    case "retry":
    case "prompt":
    case "skip":
    case "done":
    case "revert": {
      if (text.length > LONGEST_STORY_ID || text.includes("\n")) return "takes one story's id";
      const story = text.replace(/^[`"'“<]+|[`"'”>.,!]+$/g, "");
      if (story) return { name, story };
      return !text && (name === "retry" || name === "prompt") ? { name } : "needs a story's id";
    }
    case "budget": {
      const usd = readDollars(text.replace(/[.!]$/, ""));
      return usd ? { name, usd } : "needs an amount of dollars above 0, such as 75";
    }
    default:
      // "approve once CI is green" and "stop using tabs" must not approve or stop.
      return /^[,\s]*(please|now|thanks|thank you)?[^\p{L}\p{N}]*$/iu.test(text.slice(0, 200))
        ? { name }
        : 'takes nothing after it; to give guidance, use "steer"';
  }
}
