import { summaryOf } from "../report/summary.ts";
import { statusText } from "../report/terminal.ts";
import type { Run } from "../run/run.ts";
import { statusOf } from "../run/status.ts";
import { Home } from "./home.ts";
import { runningJob } from "./jobs.ts";
import { type Format, print } from "./output.ts";
import { currentRun } from "./user-branch.ts";

export interface Target extends Format {
  run?: string;
}

export function printStatus(format: Format, run: Run, ...advice: (string | false | undefined)[]): void {
  print(format, format.json && summaryOf(run), () => [statusText(run), ...advice].filter(Boolean).join("\n\n"));
}

export function isIssueAddress(word: string): boolean {
  return /^https?:\/\/\S+\/(issues|pull)\/\d+\S*$/.test(word);
}

export async function showStatus(address: string | undefined, target: Target): Promise<void> {
  if (address) return printStatus(target, (await (await import("./remote.ts")).remoteRun(address)).run);
  const { run, advice } = await currentRun(await Home.find(), target.run);
  const isUnattended = ["running", "planning"].includes(statusOf(run)) && !runningJob(run);
  printStatus(target, run, isUnattended && 'No process is working on this run. "ralph run" carries on.', advice);
}
