import { lstatSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { webUrl } from "../../app/settings.ts";
import { CONFIG_PATHS } from "../../config/file.ts";
import { listPresets } from "../../config/presets.ts";
import { createLabels, START_LABEL } from "../../github/labels.ts";
import { defaultBranch, WORKFLOW_PATH } from "../../github/workflow.ts";
import { TEMPLATE_FOLDER, TEMPLATES } from "../../prompts/templates.ts";
import { agentsOf, keysOf } from "../../setup/keys.ts";
import { shipped } from "../../setup/shipped.ts";
import { workflowText } from "../../setup/workflow.ts";
import { environment } from "../home.ts";
import { BadInput, type Format, print } from "../output.ts";
import { configOf, readConfigFile } from "../settings.ts";
import { chooseAction } from "./action.ts";
import { ALLOW_PULLS, addSecret, LABEL_COMMANDS } from "./advice.ts";
import { type Checkout, connect, describeStep, findCheckout } from "./checkout.ts";
import { type ConfigChoices, draftConfig, SCHEMA_FILE } from "./config.ts";
import { ISSUE_FORM, ISSUE_FORM_PATH } from "./issue-form.ts";

interface InitOptions extends Format, ConfigChoices {
  action?: string;
  app?: string;
  listPresets?: boolean;
  prompts?: boolean;
  force?: boolean;
}

/** Gives the exit code, which is 1 when a repository that has a remote is left without a workflow. */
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
  const needsAction = !isKept(WORKFLOW_PATH) || options.action !== undefined;
  const action = needsAction ? await chooseAction(checkout, options.action) : { notes: [] };
  const github = await prepareGitHub(checkout);

  const keys = agentsOf(config).map((agent) => keysOf(agent, environment));
  const secrets = [...keys.flatMap(([usual]) => usual ?? []), ...config.env, ...config.credentials];
  const choices = { defaultBranch: github.defaultBranch ?? checkout.defaultBranch, appUrl, secrets };
  const prompts = options.prompts ? Object.entries(TEMPLATES) : [];
  const files: Record<string, string | undefined> = {
    [WORKFLOW_PATH]: action.uses && workflowText({ ...choices, uses: action.uses }),
    [name]: text,
    [`.github/${SCHEMA_FILE}`]: shipped(`docs/${SCHEMA_FILE}`),
    [ISSUE_FORM_PATH]: ISSUE_FORM,
    ...Object.fromEntries(prompts.map(([kind, prompt]) => [`${TEMPLATE_FOLDER}/${kind}.md`, `${prompt}\n`])),
  };
  const kept = Object.keys(files).filter(isKept);
  const written = Object.keys(files).filter((path) => files[path] !== undefined && !kept.includes(path));
  for (const path of written) await replace(join(checkout.top, path), files[path] ?? "");

  const next = [
    !checkout.home && "Make this folder a repository: git init",
    written.length > 0 &&
      'Commit the files, and push them to the default branch: git add .github && git commit -m "Set up Ralph"',
    ...new Set(keys.map((names) => names.length > 0 && `Add the agent's key as a secret: ${addSecret(names)}`)),
    !appUrl && ALLOW_PULLS,
    github.fault && [`Create the labels. ${github.fault}`, ...LABEL_COMMANDS].join("\n     "),
    `Check it all with "ralph doctor", then label an issue "${START_LABEL}". Or work here: ralph run <plan or goal>`,
  ].filter((step) => typeof step === "string");
  const gates = config.gates
    ? Object.values(config.gates).map(({ run }) => run)
    : checkout.stack.gates.map(describeStep);
  const outcome = { agent: config.agent.name, gates, uses: action.uses, written, kept, labels: !github.fault };
  const remarks = [...notes, ...action.notes];
  print(options, { ...outcome, secrets: keys[0], notes: remarks, next }, () =>
    [
      `Agent: ${outcome.agent}`,
      `Gates: ${gates.join("; ") || "none yet. Ralph looks again after each story."}`,
      ...written.map((path) => `Wrote ${path}`),
      ...kept.map((path) => `Kept ${path} (--force replaces it)`),
      ...(outcome.labels ? ["The labels are on GitHub."] : []),
      ...remarks,
      "\nNext:",
      ...next.map((step, index) => `  ${index + 1}. ${step}`),
    ].join("\n"),
  );
  return checkout.address && !exists(join(checkout.top, WORKFLOW_PATH)) ? 1 : 0;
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

/** Creates the labels. `fault` says why it could not. */
async function prepareGitHub({ address }: Checkout): Promise<{ defaultBranch?: string; fault?: string }> {
  const hub = address ? connect(address) : { error: 'Run "ralph init" again once the repository is on GitHub.' };
  if ("error" in hub) return { fault: `${hub.error} Or:` };
  const branch = await defaultBranch(hub).catch(() => undefined);
  const failed = (error: Error) => `With your token it failed (${error.message}). With write access, run:`;
  return { defaultBranch: branch, fault: await createLabels(hub).then(() => undefined, failed) };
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
