import type { RunEvent } from "../run/events.ts";

/** Bookkeeping between workers and GitHub. */
const QUIET = [
  "leaseRenewed",
  "timePassed",
  "attemptSpent",
  "checkpointed",
  "spendingSeen",
  "storiesClaimed",
  "reserved",
  "posted",
  "pullRefused",
  "pullReadied",
  "decisionClosed",
];
const LONGEST_DETAIL = 200;

/** A run's log, a line for each thing that happened. */
export function historyText(events: readonly RunEvent[]): string {
  const roles = new Map<string, string>();
  return events
    .filter(({ type }) => !QUIET.includes(type))
    .map((event) => {
      if (event.type === "attemptStarted") roles.set(event.attempt, event.hat ?? event.kind);
      const who = ["story" in event && event.story, "attempt" in event && roles.get(event.attempt)];
      const line = [...who, describe(event)].filter(Boolean).join(" ").replace(/\s+/g, " ");
      const time = new Date(event.at).toISOString().replace(/\.\d+/, "");
      return `${time}  ${line.length > LONGEST_DETAIL ? `${line.slice(0, LONGEST_DETAIL)}…` : line}`;
    })
    .join("\n");
}

function describe(event: RunEvent): string {
  switch (event.type) {
    case "attemptStarted":
      return `started${event.agent ? ` (${event.agent})` : ""}`;
    case "attemptEnded": {
      const { outcome, summary } = event;
      if (outcome.as === "handed") return withDetail(`published ${outcome.signal.topic}`, outcome.signal.payload);
      if (outcome.as === "changed") return withDetail("finished", summary);
      if (outcome.as === "asked") return withDetail("asked", outcome.questions.map(({ text }) => text).join(" "));
      const detail = Object.entries(outcome).find(([key]) => ["reason", "blocker", "report"].includes(key));
      return withDetail(outcome.as, detail ? String(detail[1]) : summary);
    }
    case "stacked":
      return `joined the train${event.merged ? `, with ${event.merged.join(", ")} merged by syntax` : ""}`;
    case "conflicted":
      return `conflicts in ${event.paths.join(", ")}`;
    case "checkStarted":
      return `gates started on ${event.commit.slice(0, 7)}`;
    case "checkEnded": {
      const { commit, results } = event.verdict;
      const red = results.filter(({ ok }) => !ok).map(({ name }) => name);
      return withDetail(`gates ${red.length > 0 ? "failed" : "passed"} on ${commit.slice(0, 7)}`, red.join(", "));
    }
    case "commanded":
      return withDetail(`${event.by} said ${event.command.name}`, "text" in event.command ? event.command.text : "");
    default: {
      const words = event.type.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
      return withDetail("by" in event ? `${words} by ${event.by}` : words, "reason" in event ? event.reason : "");
    }
  }
}

function withDetail(text: string, detail: string | undefined): string {
  return detail ? `${text}: ${detail}` : text;
}
