import { parseDocument } from "yaml";
import { WORKFLOW_FILE, WORKFLOW_FILES, workflowPath } from "../github/workflow.ts";
import { shipped } from "./shipped.ts";

export interface WorkflowChoices {
  uses: string;
  defaultBranch: string;
  /** With the App's address, there is no event job. */
  appUrl?: string;
  /** Secrets that the worker must get, besides the agents' usual keys. */
  secrets?: readonly string[];
  /** Enterprise Server refuses `cache-mode`, and its older releases more than ten inputs. */
  isEnterprise?: boolean;
  /** As YAML, instead of the usual runner. */
  runsOn?: string;
}

export function passSecret(name: string): string {
  return `${name}: \${{ secrets.${name} }}`;
}

/** They are kept outside `.github/workflows/`, where they would run in every copy of Ralph's repository. */
export function template(file: string): string {
  return shipped(`templates/${file}`).replaceAll("\r\n", "\n");
}

/** The workflows of one repository, by their paths. */
export function workflowFiles(choices: WorkflowChoices): Record<string, string> {
  const files = choices.appUrl ? [WORKFLOW_FILE] : WORKFLOW_FILES;
  return Object.fromEntries(files.map((file) => [workflowPath(file), workflowText(choices, file)]));
}

/** A shipped workflow for one repository. It is edited as text, which keeps its comments and its layout. */
export function workflowText(choices: WorkflowChoices, file = WORKFLOW_FILE): string {
  const { uses, defaultBranch, appUrl, secrets = [], isEnterprise, runsOn } = choices;
  const original = template(file);
  const added = [...new Set(secrets)].filter((name) => !original.includes(` ${name}: `));
  const edits: [RegExp, string | undefined][] = [
    [
      /^# Copy .*\n(#.*\n)*/,
      '# Runs Ralph. Its settings are in .github/ralph.yml, and "ralph doctor" checks both files.\n',
    ],
    [/ # zizmor: .*/g, ""],
    [/(?<=- uses: ).*/g, uses],
    [/(?<=runs-on: ).*/g, runsOn],
    [/(?<=^ {8}env:\n)/m, added.map((name) => `          ${passSecret(name)}\n`).join("")],
    [/\n {2}# With the App, the triggers.*\n( {2}.*\n)+/, appUrl && ""],
    [/\n {2}# Records what happened[\s\S]*/, appUrl && ""],
    [/; without the App, delete this line/, appUrl && ""],
    [/app-url: .*/, appUrl && `app-url: ${JSON.stringify(appUrl)}`],
    [/^#.*\ncache-mode: .*\n|^ +max-stories:(\n.*| .*)\n/gm, isEnterprise ? "" : undefined],
    [/(?<=\[)main, master/, JSON.stringify(defaultBranch)],
  ];
  return edits.reduce(
    (text, [pattern, replacement]) => (replacement === undefined ? text : text.replace(pattern, () => replacement)),
    original,
  );
}

/**
 * The workflows that replace one with a schedule of its own, whose other edits are kept.
 * Nothing when its jobs are no longer the shipped ones.
 */
export function upgradedFiles(text: string, choices: WorkflowChoices): Record<string, string> | undefined {
  const [old, model] = [parseDocument(text), parseDocument(workflowText(choices))];
  const jobs = old.toJS().jobs ?? {};
  const stepOf = (job: string) => {
    const steps: { uses?: string }[] = Array.isArray(jobs[job]?.steps) ? jobs[job].steps : [];
    const index = steps.findIndex(({ uses = "" }) => uses.includes("/action@"));
    return index < 0 ? undefined : ["jobs", job, "steps", index];
  };
  const [work, event] = [stepOf("work"), stepOf("event")];
  if (!work || !event) return undefined;
  const id = old.getIn([...work, "id"]) ?? "ralph";
  old.deleteIn(["on", "schedule"]);
  for (const path of [
    ["on", "push"],
    ["on", "pull_request"],
    ["jobs", "event", "if"],
    ["jobs", "event", "needs"],
  ])
    old.setIn(path, model.getIn(path, true));
  old.setIn([...work, "id"], id);
  old.setIn(["jobs", "work", "outputs", "status"], `\${{ steps.${id}.outputs.status }}`);
  old.setIn([...event, "with", "worker-result"], model.getIn(["jobs", "event", "steps", 0, "with", "worker-result"]));
  for (const step of [work, event]) old.setIn([...step, "uses"], choices.uses);
  return {
    ...workflowFiles({ ...choices, runsOn: JSON.stringify(jobs.event["runs-on"]) }),
    [workflowPath(WORKFLOW_FILE)]: old.toString({ lineWidth: 0, flowCollectionPadding: false }),
  };
}
