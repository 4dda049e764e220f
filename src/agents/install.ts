import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { AgentConfig } from "../config/agent.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { execute } from "../sandbox/trusted.ts";
import type { Adapter } from "./adapter.ts";

const TIMEOUT_MS = 5 * 60_000;

type Installed = { path?: string } | { error: string };

interface Place {
  folder: string;
  env: Env;
  /** What an archive must hash to. */
  sha256?: string;
}

/** Makes the pinned version of an agent available. `path` is what `config.path` should be from then on. */
export async function installAgent({ npm, archive, program }: Adapter, given: Place): Promise<Installed> {
  const place = { ...given, folder: resolve(given.folder) };
  await mkdir(place.folder, { recursive: true });
  if (npm) return fromNpm(npm, program, place);
  return archive ? fromArchive(archive, place) : {};
}

/** `version` gives what `node --version` prints where the agent will run. */
export async function nodeProblem(
  { name, path }: AgentConfig,
  { node }: Adapter,
  version: () => Promise<string | undefined>,
): Promise<string | undefined> {
  // A binary of the user's choosing may bring its own runtime.
  if (!node || (path && !path.includes("/node_modules/"))) return undefined;
  const found = /^v?(\d[\d.]*)/.exec((await version()) ?? "")?.[1];
  if (found && found.localeCompare(node, "en", { numeric: true }) >= 0) return undefined;
  return (
    `The agent \`${name}\` needs Node ${node} or newer, and PATH has ${found ? `Node ${found}` : "none"}. ` +
    "Put a newer one first on PATH (in a workflow, with `actions/setup-node`), or choose another agent."
  );
}

async function fromNpm({ name, version }: NonNullable<Adapter["npm"]>, program: string, place: Place) {
  const installed = join(place.folder, "node_modules/.bin", program);
  const onPath = (place.env.PATH?.split(":") ?? []).map((entry) => resolve(entry, program));
  for (const path of [installed, ...onPath]) {
    if ((await versionAt(path, name)) === version) return { path };
  }
  const pin = `${name}@${version}`;
  // The package's install script puts its binary in place, and newer versions of npm ask before they run one.
  await writeFile(
    join(place.folder, "package.json"),
    JSON.stringify({ dependencies: { [name]: version }, allowScripts: { [pin]: true } }),
  );
  return (await step(pin, "npm", ["install", "--no-audit", "--no-fund"], place)) ?? { path: installed };
}

async function fromArchive({ url, program }: NonNullable<Adapter["archive"]>, place: Place) {
  const source = url(process.arch);
  if (!place.sha256) {
    const fix =
      "Check that file yourself and set `agent.sha256` to its SHA-256, or install the CLI and set `agent.path`.";
    return { error: `Ralph has no checksum for ${source}, and runs no download without one. ${fix}` };
  }
  const file = join(place.folder, "agent.tgz");
  const failed =
    (await step(source, "curl", ["-fsSL", "--retry", "2", "--proto", "=https", "-o", "agent.tgz", source], place)) ??
    (await mismatch(source, file, place.sha256)) ??
    (await step(source, "tar", ["-xzf", "agent.tgz", "--no-same-owner"], place));
  await rm(file, { force: true });
  return failed ?? { path: join(place.folder, program) };
}

async function mismatch(source: string, file: string, wanted: string) {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  const found = hash.digest("hex");
  if (found === wanted.toLowerCase()) return undefined;
  const fix = "Ralph's pin may have moved, or the file was changed. Check it before you update `agent.sha256`.";
  return { error: `${source} has the SHA-256 ${found}, not ${wanted}, and was not unpacked. ${fix}` };
}

async function step(what: string, program: string, args: string[], { folder, env }: Place) {
  const { code, stderr } = await execute(program, args, {
    cwd: folder,
    env,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => ({ code: -1, stderr: error.message }));
  if (code === 0) return undefined;
  const fix = `Check that the runner has ${program} and can download it, or set \`agent.path\` in the config.`;
  return { error: `Could not install ${what}. ${fix}\n${stderr.slice(-1000)}`.trim() };
}

/** The version of the npm package that `program` belongs to, found without running a program of unknown origin. */
async function versionAt(program: string, name: string): Promise<string | undefined> {
  try {
    const [before] = (await realpath(program)).split(`/node_modules/${name}/`);
    return JSON.parse(await readFile(`${before}/node_modules/${name}/package.json`, "utf8")).version;
  } catch {
    return undefined;
  }
}
