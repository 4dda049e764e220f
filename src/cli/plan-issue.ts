import type { Person } from "../github/comments.ts";
import { findBase } from "../github/create.ts";
import { writerTest } from "../github/permission.ts";
import { readSource } from "../github/source.ts";
import { discussionText, goalText, healthText } from "../report/terminal.ts";
import { httpStatus } from "../store/http.ts";
import { imagineRun } from "./imagine.ts";
import { BadInput, print } from "./output.ts";
import { namedConfig, type PlanOptions, planDocument } from "./plan.ts";
import { remoteIssue } from "./remote.ts";

const BLIND =
  "Your token may not see who has write access here, so every comment is counted as left out. A run would read those of writers.";

/** Reads an issue as its label would, and changes nothing. */
export async function showIssue(address: string, options: PlanOptions): Promise<void> {
  const { hub, issue } = await remoteIssue(address);
  if (issue.pull_request) throw new BadInput(`${address} is a pull request, which a label reviews. It holds no plan.`);
  const based = await findBase(hub);
  if ("error" in based) throw new BadInput(based.error);
  const isWriter = writerTest(hub);
  let isBlind = false;
  function isTrusted(person: Person | null): Promise<boolean> {
    return isWriter(person).catch((error) => {
      if (httpStatus(error) !== 403) throw error;
      isBlind = true;
      return false;
    });
  }
  const source = await readSource(hub, based.base.commit, { issue, isTrusted });
  if ("error" in source) throw new BadInput(source.error);

  const { reading, title, discussion } = source;
  const config = options.config === undefined ? based.config : await namedConfig(options.config);
  const run = imagineRun({ ...source, issue: issue.number, sources: {} }, config);
  const warnings = [...run.plan.warnings, ...(isBlind ? [BLIND] : [])];
  const shown = { ...run, plan: { ...run.plan, warnings } };
  const read =
    reading.kind === "plan"
      ? planDocument(reading.plan)
      : { title, format: "goal", stories: [], goal: reading.text, found: reading.found ?? [] };
  const document = { kind: reading.kind, ...read, path: source.path, warnings, ...discussion };
  const text = () => [(run.planning ? goalText : healthText)(shown), discussionText(run)].filter(Boolean).join("\n\n");
  print(options, document, text);
}
