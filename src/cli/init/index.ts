import { lstatSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { webUrl } from "../../app/settings.ts";
import { CONFIG_PATHS } from "../../config/file.ts";
import { listPresets } from "../../config/presets.ts";
import { type Hub, where } from "../../github/client.ts";
import { createLabels, START_LABEL } from "../../github/labels.ts";
import { isEnterprise, WORKFLOW_PATH } from "../../github/workflow.ts";
import { TEMPLATE_FOLDER, TEMPLATES } from "../../prompts/templates.ts";
import { agentsOf, keysOf } from "../../setup/keys.ts";
import { shipped } from "../../setup/shipped.ts";
import { workflowFiles } from "../../setup/workflow.ts";
import { branchTip } from "../../store/rest.ts";
import { examine, findingsText } from "../doctor/index.ts";
import { appUrlOf } from "../doctor/mode.ts";
import { readWorkflow } from "../doctor/workflow.ts";
import { environment } from "../home.ts";
import { BadInput, type Format, print, say } from "../output.ts";
import { configOf, readConfigFile } from "../settings.ts";
import { chooseAction } from "./action.ts";
import { LABEL_COMMANDS } from "./advice.ts";
import { type Checkout, connect, describeStep, findCheckout } from "./checkout.ts";
import { type ConfigChoices, draftConfig, SCHEMA_FILE } from "./config.ts";
import { consentOf, finish, PULLS_STEP, pushStep, secretStep } from "./finish.ts";
import { borrowToken } from "./gh.ts";
import { ISSUE_FORM, ISSUE_FORM_PATH } from "./issue-form.ts";
import { besideKept, type Workflows } from "./workflows.ts";

const CLOUD = /^https:\/\/(github\.com|[\w-]+\.ghe\.com)$/;

interface InitOptions extends Format, ConfigChoices {
  action?: string;
  app?: string;
  listPresets?: boolean;
  prompts?: boolean;
  force?: boolean;
  yes?: boolean;
}

/** Gives the exit code, which is 1 when a repository that has a remote is left without a workflow, or with a problem. */
export async function init(options: InitOptions): Promise<number> {
  if (options.listPresets) return showPresets(options);
  const appUrl = options.app === undefined ? undefined : webUrl.safeParse(options.app).data;
  if (options.app !== undefined && !appUrl) throw new BadInput("--app must be an http or https URL.");
  const checkout = await findCheckout();
  const isKept = (path: string) => !options.force && exists(join(checkout.top, path));

  // Whatever can be refused comes before the first write.
  const present = readConfigFile(checkout, undefined);
  const name = present.name || CONFIG_PATHS[0];
  const { text, notes } = isKept(name) ? keepConfig(present, options) : draftConfig(checkout, options);
  const config = configOf({ name, text }, {});
  const consent = consentOf(options);
  if (consent) await borrowToken(checkout.address);
  const needsAction = !isKept(WORKFLOW_PATH) || options.action !== undefined;
  const action = needsAction ? await chooseAction(checkout, options.action) : undefined;
  const { hub, fault, ...repository } = await prepareGitHub(checkout);

  const keys = agentsOf(config).map((agent) => keysOf(agent, environment));
  const secrets = [...keys.flatMap(([usual]) => usual ?? []), ...config.env, ...config.credentials];
  const choices = { ...repository, appUrl, secrets };
  const workflows: Workflows = isKept(WORKFLOW_PATH)
    ? await besideKept(checkout, choices, consent, async () => action ?? chooseAction(checkout, undefined))
    : { files: action?.uses ? workflowFiles({ ...choices, uses: action.uses }) : {}, notes: [] };
  const prompts = options.prompts ? Object.entries(TEMPLATES) : [];
  const files: Record<string, string | undefined> = {
    ...workflows.files,
    [name]: text,
    [`.github/${SCHEMA_FILE}`]: shipped(`docs/${SCHEMA_FILE}`),
    [ISSUE_FORM_PATH]: ISSUE_FORM,
    ...Object.fromEntries(prompts.map(([kind, prompt]) => [`${TEMPLATE_FOLDER}/${kind}.md`, `${prompt}\n`])),
  };
  const kept = Object.keys(files).filter((path) => isKept(path) && !(workflows.isUpgrade && path in workflows.files));
  const written = Object.keys(files).filter((path) => files[path] !== undefined && !kept.includes(path));
  for (const path of written) await replace(join(checkout.top, path), files[path] ?? "");

  const gates = config.gates
    ? Object.values(config.gates).map(({ run }) => run)
    : checkout.stack.gates.map(describeStep);
  const remarks = [...new Set([...notes, ...(action?.notes ?? []), ...workflows.notes])];
  const tell = (line: string) => (options.json && !consent ? undefined : say(options, line));
  [
    `Agent: ${config.agent.name}`,
    `Gates: ${gates.join("; ") || "none yet. Ralph looks again after each story."}`,
    ...written.map((path) => `Wrote ${path}`),
    ...kept.map((path) => `Kept ${path} (--force replaces it)`),
    ...(fault ? [] : ["The labels are on GitHub."]),
    ...remarks,
  ].forEach(tell);

  const hasWorkflow = exists(join(checkout.top, WORKFLOW_PATH));
  const guide = consent && hub && hasWorkflow ? { consent, hub } : undefined;
  const unpushed = guide ? await uncommitted(checkout, written, kept) : written;
  const steps = [
    ...(unpushed.length > 0 ? [pushStep(checkout, repository.defaultBranch, unpushed)] : []),
    ...[...new Map(keys.map((names) => [names.join(), names])).values()]
      .filter((names) => names.length > 0)
      .map((names) => secretStep(checkout, names)),
    ...(appUrl || (guide && (await usesApp(checkout, guide.hub))) ? [] : [PULLS_STEP]),
  ];
  const left = guide ? await finish(steps, guide.hub, guide.consent, tell) : steps.map(({ advice }) => advice);
  const findings = (await guide?.consent.ask("Check the set-up now?")) ? await examine(checkout, {}) : undefined;
  if (findings) tell(`\n${findingsText(findings)}`);

  const check = findings ? "Label" : 'Check it all with "ralph doctor", then label';
  const next = [
    !checkout.home && "Make this folder a repository: git init",
    ...left,
    fault && [`Create the labels. ${fault}`, ...LABEL_COMMANDS].join("\n     "),
    `${check} an issue "${START_LABEL}". Or work here: ralph run <plan or goal>`,
  ].filter((step) => typeof step === "string");
  const outcome = { agent: config.agent.name, gates, uses: action?.uses, written, kept, labels: !fault };
  print(options, { ...outcome, secrets: keys[0], notes: remarks, next, findings }, () =>
    ["\nNext:", ...next.map((step, index) => `  ${index + 1}. ${step}`)].join("\n"),
  );
  const isUnfinished = findings?.some(({ status }) => status === "problem") || (options.yes && left.length > 0);
  return (checkout.address && !hasWorkflow) || isUnfinished ? 1 : 0;
}

/** What this call changed, and what an earlier one wrote and git does not know. Edits to a kept file are the user's. */
async function uncommitted({ home }: Checkout, written: string[], kept: string[]): Promise<string[]> {
  const paths: string[] = [];
  for (const path of [...written, ...kept]) {
    const status = await home?.git("status", "--porcelain", "--untracked-files=all", "--ignored", "--", path);
    if (written.includes(path) ? status : /^(\?\?|A )/.test(status ?? "")) paths.push(path);
  }
  return paths;
}

async function usesApp({ top }: Checkout, hub: Hub): Promise<boolean> {
  const workflow = readWorkflow(top);
  return Boolean(workflow && "text" in workflow && (await appUrlOf(hub, workflow).catch(() => undefined)));
}

function showPresets(format: Format): number {
  const presets = listPresets();
  const width = Math.max(...presets.map(({ name }) => name.length));
  print(format, { presets }, () => presets.map((each) => `${each.name.padEnd(width)}  ${each.description}`).join("\n"));
  return 0;
}

function keepConfig({ name, text }: { name: string; text: string }, choices: ConfigChoices) {
  const unused = (["agent", "preset", "config"] as const).find((flag) => choices[flag] !== undefined);
  if (unused) throw new BadInput(`${name} exists, so --${unused} would do nothing. Edit the file, or add --force.`);
  return { text, notes: [] };
}

interface Prepared {
  hub?: Hub;
  defaultBranch: string;
  isEnterprise: boolean;
  /** Why the labels could not be created. */
  fault?: string;
}

async function prepareGitHub({ address, home, defaultBranch }: Checkout): Promise<Prepared> {
  const offline = { defaultBranch, isEnterprise: address !== undefined && !CLOUD.test(address.server) };
  const hub = address ? connect(address) : { error: 'Run "ralph init" again once the repository is on GitHub.' };
  if ("error" in hub) return { ...offline, fault: `${hub.error} Or:` };
  const found = await describeRepository(hub).catch(() => undefined);
  // The first branch that is pushed becomes the default.
  const local = found?.isEmpty && (await home?.git("branch", "--show-current"));
  const failed = (error: Error) => `With your token it failed (${error.message}). With write access, run:`;
  return {
    hub: found && hub,
    defaultBranch: local || (found ?? offline).defaultBranch,
    isEnterprise: (found ?? offline).isEnterprise,
    fault: await createLabels(hub).then(() => undefined, failed),
  };
}

async function describeRepository(hub: Hub) {
  const reply = await hub.octokit.repos.get(where(hub));
  const defaultBranch = reply.data.default_branch;
  const isEmpty = (await branchTip(hub, defaultBranch)) === undefined;
  return { defaultBranch, isEmpty, isEnterprise: isEnterprise(reply) };
}

function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** A link is replaced, and the file that it points to is left alone. */
async function replace(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  await writeFile(path, text);
}
