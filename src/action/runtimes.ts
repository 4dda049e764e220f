import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { getExecOutput } from "@actions/exec";
import type { Env } from "../sandbox/sandbox.ts";
import { execute } from "../sandbox/trusted.ts";
import type { Base } from "./base.ts";
import { harnessEnv } from "./environment.ts";

interface Runtime {
  /** Its folder in the runner's tool cache. */
  name: string;
  program: string;
  files: string[];
  /** How many leading numbers of a version decide whether code runs on it. */
  series: number;
  action: string;
  /** The lockfile of a tool that fetches the right version by itself. */
  managedBy?: string;
}

const RUNTIMES: Runtime[] = [
  { name: "node", program: "node", files: [".nvmrc", ".node-version"], series: 1, action: "node" },
  { name: "Python", program: "python3", files: [".python-version"], series: 2, action: "python", managedBy: "uv.lock" },
];
const NODE_LINES: Record<string, string> = { gallium: "16", hydrogen: "18", iron: "20", jod: "22", krypton: "24" };
const INSTALL_MS = 5 * 60_000;

type Chosen = { env: Env } | { error: string };

/** Puts the versions of Node, Python and the package manager that the base asks for first on PATH. */
export async function withRuntimes(
  env: Env,
  base: Base,
  folder: string,
  note: (line: string) => void,
): Promise<Chosen> {
  let chosen: Chosen = { env };
  for (const runtime of RUNTIMES) {
    chosen = await withRuntime(runtime, chosen.env, base, note);
    if ("error" in chosen) return chosen;
  }
  return withPackageManager(chosen.env, base, folder);
}

async function withRuntime(runtime: Runtime, env: Env, base: Base, note: (line: string) => void): Promise<Chosen> {
  const file = runtime.files.find((name) => base.paths(name).length > 0);
  const [text = ""] = file ? await base.texts(file) : [];
  const line = text.replace(/#.*/g, "").trim().toLowerCase();
  const wanted = /^v?(\d+(\.\d+){0,2})(\.x)*(\s|$)/.exec(line)?.[1] ?? NODE_LINES[line.replace("lts/", "")];
  if (typeof wanted !== "string") return { env };
  const present = await versionOf(runtime.program, env);
  const offers = [{ version: present, env }, ...cached(runtime, env)];
  const series = wanted.split(".").slice(0, runtime.series).join(".");
  const [best] = [wanted, series].flatMap((prefix) =>
    offers.filter(({ version }) => `${version}.`.startsWith(`${prefix}.`)),
  );
  if (best) note(`${file} asks for ${wanted}, so ${runtime.program} is ${best.version}.`);
  if (best || (runtime.managedBy && base.paths(runtime.managedBy).length > 0)) return { env: best?.env ?? env };
  return {
    error:
      `\`${file}\` asks for ${runtime.name} ${wanted}, and this runner has ${present ?? "none"}. In the workflow, add ` +
      `\`actions/setup-${runtime.action}\` with \`${runtime.action}-version: "${wanted}"\` before the Ralph step.`,
  };
}

/** Newest first. */
function cached({ name }: Runtime, env: Env): { version: string; env: Env }[] {
  const root = env.RUNNER_TOOL_CACHE && join(env.RUNNER_TOOL_CACHE, name);
  if (!root || !existsSync(root)) return [];
  return readdirSync(root)
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .flatMap((version) => {
      const bin = join(root, version, process.arch, "bin");
      return existsSync(bin) ? { version, env: { ...env, PATH: `${bin}:${env.PATH}` } } : [];
    });
}

/** Agents and configured commands call it by name, so it must be on PATH and not only within a detected recipe. */
async function withPackageManager(env: Env, base: Base, folder: string): Promise<Chosen> {
  const manifests = (await base.texts("package.json")).join("\n");
  const [, pinned, version] = /"packageManager"\s*:\s*"(npm|pnpm|yarn)@(\d+\.\d+\.\d+)["+]/.exec(manifests) ?? [];
  const name =
    pinned ?? (base.paths("pnpm-lock.yaml").length > 0 ? "pnpm" : base.paths("yarn.lock").length > 0 && "yarn");
  if (!name) return { env };
  const present = await versionOf(name, env);
  if (present && present === (version ?? present)) return { env };
  const wanted = version ?? (name === "pnpm" ? "10" : "1");
  const spec = `${name === "yarn" && Number.parseInt(wanted, 10) > 1 ? "@yarnpkg/cli-dist" : name}@${wanted}`;
  const args = ["install", "--prefix", folder, "--no-audit", "--no-fund", spec];
  // The toolkit's `exec` has no time limit.
  const { code, stderr } = await execute("npm", args, {
    cwd: "/",
    env: harnessEnv(env),
    signal: AbortSignal.timeout(INSTALL_MS),
  });
  if (code === 0) return { env: { ...env, PATH: `${join(folder, "node_modules", ".bin")}:${env.PATH}` } };
  return {
    error: `The project uses ${name} ${wanted}, which could not be installed. Install it in a step before Ralph's.\n${stderr.trim().slice(-500)}`,
  };
}

/** Of the program that is first on the PATH of `env`. Nothing when there is none. */
export async function versionOf(program: string, env: Env): Promise<string | undefined> {
  // Through `env`, since the toolkit would look on this process's own PATH.
  const { exitCode, stdout } = await getExecOutput("/usr/bin/env", [program, "--version"], {
    cwd: "/",
    // A Corepack shim without its program counts as absent, since each seat would download that anew.
    env: { ...harnessEnv(env), COREPACK_ENABLE_NETWORK: "0" },
    silent: true,
    ignoreReturnCode: true,
  });
  return exitCode === 0 ? /\d+\.\d+\.\d+/.exec(stdout)?.[0] : undefined;
}
