import picomatch from "picomatch";
import * as z from "zod";
import { readYaml } from "../yaml.ts";
import { actionsOf, type Folder, type Gate, onlyChecks, type Project } from "./project.ts";
import { SCRIPTS } from "./recipes.ts";

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Manager = keyof typeof LOCKFILES;
const MANAGERS = Object.keys(LOCKFILES) as Manager[];

export const NODE_FILES = ["package.json", ...Object.values(LOCKFILES).flat(), "pnpm-workspace.yaml", ".yarnrc.yml"];

const names = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string().min(1).max(200));
const workspaces = z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]);
const manifestSchema = z.object({
  scripts: names,
  dependencies: names,
  devDependencies: names,
  optionalDependencies: names,
  peerDependencies: names,
  packageManager: z.string().catch(""),
  workspaces,
});
type Manifest = z.infer<typeof manifestSchema>;

export async function detectNode(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("package.json")) return undefined;
  const manifest = readManifest(await folder.read("package.json"));
  // npm refuses the manifest too, which keeps a broken project from passing as one without gates.
  if (!manifest) return { setup: [], gates: [{ task: "test", recipe: "npm:test" }] };

  const manager = managerOf(folder, manifest);
  const locked = LOCKFILES[manager].some(folder.has);
  const berry = manager === "yarn" && (await usesBerry(folder, manifest));
  const runner = berry && !locked ? "yarn-unlocked" : manager;
  const members = await membersOf(folder, manifest);
  const gates = Object.entries(SCRIPTS).flatMap(([task, candidates]): Gate[] => {
    const script = candidates.find((name) => isGate(manifest, name));
    if (!script) return memberGates(members, task, candidates, runner);
    if (task === "check" && repeatsOthers(manifest, script)) return [];
    return [{ task, recipe: `${runner}:${script}`, script: expand(manifest, script) }];
  });

  markCovered(gates, manifest, manager);

  const workspace = members.size > 0;
  if (berry) return { setup: locked ? ["yarn:immutable"] : [], gates, workspace };
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;
  const needed = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });
  const setup = workspace || needed.length > 0 ? [`${manager}:${locked ? "locked" : "unlocked"}`] : [];
  return { setup, gates, workspace };
}

function readManifest(text: string): Manifest | undefined {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function managerOf(folder: Folder, manifest: Manifest): Manager {
  const pinned = MANAGERS.find((name) => manifest.packageManager.startsWith(`${name}@`));
  const locked = MANAGERS.find((name) => LOCKFILES[name].some(folder.has));
  return pinned ?? locked ?? (folder.has("pnpm-workspace.yaml") ? "pnpm" : folder.has(".yarnrc.yml") ? "yarn" : "npm");
}

async function usesBerry(folder: Folder, { packageManager }: Manifest): Promise<boolean> {
  if (packageManager.startsWith("yarn@")) return !packageManager.startsWith("yarn@1.");
  return folder.has(".yarnrc.yml") || /^__metadata:/m.test(await folder.read("yarn.lock"));
}

async function membersOf(folder: Folder, manifest: Manifest): Promise<Map<string, Manifest | undefined>> {
  const yaml = readYaml(await folder.read("pnpm-workspace.yaml"));
  const patterns = [...manifest.workspaces, ...workspaces.parse("value" in yaml ? yaml.value : [])];
  const manifests = patterns.map((pattern) => `${pattern.replace(/\/$/, "")}/package.json`);
  const isMember = picomatch(
    manifests.filter((pattern) => !pattern.startsWith("!")),
    { ignore: manifests.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1)) },
  );
  const members = new Map<string, Manifest | undefined>();
  for (const file of folder.files.filter((file) => file.includes("/") && isMember(file))) {
    members.set(file.slice(0, file.lastIndexOf("/")), readManifest(await folder.read(file)));
  }
  return members;
}

/** One gate for the whole workspace where the manager can run it; otherwise one for each member. */
function memberGates(
  members: Map<string, Manifest | undefined>,
  task: string,
  candidates: string[],
  runner: string,
): Gate[] {
  const chosen = [...members].flatMap(([member, manifest]) => {
    const script = manifest
      ? candidates.find((name) => isGate(manifest, name))
      : candidates.find((name) => name === "test");
    return script && !(manifest && task === "check" && repeatsOthers(manifest, script)) ? [{ member, script }] : [];
  });
  const shared = chosen[0]?.script;
  if (!shared) return [];
  const having = [...members.values()].filter((manifest) => manifest?.scripts[shared] !== undefined);
  const uniform = having.length === chosen.length && chosen.every(({ script }) => script === shared);
  if (uniform && (runner === "npm" || runner === "pnpm")) return [{ task, recipe: `${runner}-workspaces:${shared}` }];
  return chosen.map(({ member, script }) => ({ task, recipe: `${runner}:${script}`, member }));
}

function isGate(manifest: Manifest, name: string): boolean {
  return actionsOf(scriptOf(manifest, name)).length > 0 && onlyChecks(expand(manifest, name));
}

function repeatsOthers(manifest: Manifest, name: string): boolean {
  const gateScripts = Object.values(SCRIPTS).flat();
  return actionsOf(scriptOf(manifest, name)).every((action) => {
    const called = calledBy(action);
    return called.length > 0 && called.every((script) => gateScripts.includes(script) && isGate(manifest, script));
  });
}

/** Of two gates that run the same, the first stays. A build stays when a gate before the other may need its output. */
function markCovered(gates: readonly Gate[], manifest: Manifest, manager: Manager): void {
  const steps = gates.map(({ recipe, script }) =>
    script === undefined ? [] : certainSteps(manifest, recipe.slice(recipe.indexOf(":") + 1), manager === "npm"),
  );
  for (const [index, gate] of [...gates.entries()].reverse()) {
    const own = steps[index] ?? [];
    const by = gates.findIndex((other, at) => other !== gate && !other.isCovered && holdsRun(steps[at] ?? [], own));
    if (own.length === 0 || by < 0) continue;
    gate.isCovered = gate.task !== "build" || gates.slice(index + 1, by).every(({ isCovered }) => isCovered);
  }
}

/**
 * The commands that must all pass for a script to pass, in order. Only a plain chain of `&&` is taken apart, since
 * anything else may ignore a failure or change what a command does.
 */
function certainSteps(manifest: Manifest, name: string, hasHooks: boolean, callers: string[] = []): string[] {
  return [`pre${name}`, name, `post${name}`].flatMap((part) => {
    const script = scriptOf(manifest, part).trim();
    if (!script) return [];
    const commands = script.split("&&").map((command) => command.trim());
    const isPlain = commands.every(
      (command) =>
        !/[|&;\n()`#]|^(cd|export|set|exit|exec|source|\.)\s|^\w+=\S*$/.test(command) && hasWholeQuotes(command),
    );
    // Other managers may or may not run a hook.
    if (!isPlain || (part !== name && !hasHooks)) return [`${part}: ${script}`];
    return commands.flatMap((command) => {
      const called = /^(?:(?:npm|pnpm|yarn) run|npm(?= test$)|pnpm|yarn) ([\w:-]+)$/.exec(command)?.[1] ?? "";
      const isScript = scriptOf(manifest, called) && ![...callers, name].includes(called);
      return isScript ? certainSteps(manifest, called, hasHooks, [...callers, name]) : [command];
    });
  });
}

function holdsRun(steps: readonly string[], run: readonly string[]): boolean {
  return steps.some((_, start) => run.every((step, at) => steps[start + at] === step));
}

function hasWholeQuotes(command: string): boolean {
  return !/["']/.test(command.replace(/"[^"]*"|'[^']*'/g, ""));
}

function scriptOf({ scripts }: Manifest, name: string): string {
  return typeof scripts[name] === "string" ? scripts[name] : "";
}

function calledBy(command: string): string[] {
  const calls = command.matchAll(/\b(?:(?:npm|pnpm|yarn)(?: run)? ([\w:-]+)|(?:run-[sp]|npm-run-all) ([\w: -]+))/g);
  return [...calls].flatMap(([, one, several]) => one ?? several?.match(/(?<!\S)\w\S*/g) ?? []);
}

/** A script together with its hooks and the scripts that it calls. */
function expand(manifest: Manifest, name: string): string {
  const reached = new Set([`pre${name}`, name, `post${name}`]);
  for (const script of reached) for (const called of calledBy(scriptOf(manifest, script))) reached.add(called);
  return [...reached].map((script) => scriptOf(manifest, script)).join("\n");
}
