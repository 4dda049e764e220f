import { existsSync, lstatSync, readFileSync, renameSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { blobId, type IndexEntries, parseIndex } from "../git/index-file.ts";
import { DESCRIPTION_FILE, type Description, ORDER_FILE, type Order } from "../run/checkpoints.ts";
import { launch } from "../sandbox/launcher.ts";

const PLACEHOLDER = ".ralph-placeholder";

/** Runs in a seat, beside the agent and with its rights: tells the harness what the checkout holds now. */
export async function describeCheckout(exchange: string): Promise<void> {
  const order: Order = JSON.parse(readFileSync(join(exchange, ORDER_FILE), "utf8"));
  const description = await describe(order, join(exchange, "checkpoint-index")).catch(
    (error: Error): Description => ({ error: error.message }),
  );
  const file = join(exchange, DESCRIPTION_FILE);
  writeFileSync(`${file}.part`, JSON.stringify(description));
  renameSync(`${file}.part`, file);
}

/** The index is its own, so it takes no lock that the agent needs. It is kept, so that only changed files are read again. */
async function describe(order: Order, index: string): Promise<Description> {
  const own = { GIT_INDEX_FILE: index };
  const update = (paths: readonly string[], ...options: string[]) =>
    git(["update-index", "-z", ...options], own, paths.map((path) => `${path}\0`).join(""));
  const isSetAside = (path: string) => order.setAside.some((root) => `${path}/`.startsWith(`${root}/`));
  rmSync(`${index}.lock`, { force: true });
  if (!existsSync(index)) await git(["read-tree", order.base], own);
  await git(["update-index", "-q", "--ignore-submodules", "--refresh"], own);
  const differing = (filter: string) => list(["diff-files", "--name-only", "--ignore-submodules", filter], own);
  const gone = (await differing("--diff-filter=D")).filter((path) => !isSetAside(path));
  await update(gone, "--force-remove", "--stdin");

  // Git looks into a folder with a `.git` of its own, as scaffolding tools leave, only once it tracks a file there.
  const placeholders: string[] = [];
  let untracked: string[];
  for (;;) {
    untracked = await list(["ls-files", "--others", "--exclude-standard"], own);
    const fresh = untracked.flatMap((path) => (path.endsWith("/") ? path + PLACEHOLDER : []));
    if (fresh.every((path) => placeholders.includes(path))) break;
    placeholders.push(...fresh);
    await update(
      fresh.map((path) => `100644 ${blobId(Buffer.alloc(0))}\t${path}`),
      "--index-info",
    );
  }
  await update(placeholders, "--force-remove", "--stdin");

  const known = parseIndex(readFileSync(index));
  const forced = (await list(["ls-files", "--cached", "--ignored", "--exclude-standard"])).filter(
    (path) => !known.has(path),
  );
  const strays = new Set(order.strays);
  const [changed, tooLarge]: [string[], string[]] = [[], []];
  for (const path of [...(await differing("--diff-filter=d")), ...untracked, ...forced]) {
    const stats = statsOf(path);
    if (!stats || stats.isDirectory() || isSetAside(path)) continue;
    if (strays.has(path) && stats.mtimeMs < order.since) continue;
    if (stats.size > order.largestFile) tooLarge.push(path);
    else if (!isOnlyConverted(path, stats, known)) changed.push(path);
  }
  await update(changed, "--add", "--remove", "--replace", "--stdin");
  const patch = await git(["diff-index", "--cached", "--binary", "--full-index", order.base], own);
  return { patch: patch.toString("base64"), tooLarge };
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    // The agent has just removed it, or its folder.
    return undefined;
  }
}

/** Git calls a file changed when it was committed before the attribute that converts it. */
function isOnlyConverted(path: string, stats: Stats, known: IndexEntries): boolean {
  const entry = known.get(path);
  const mode = stats.mode & 0o100 ? "100755" : "100644";
  return stats.isFile() && entry?.mode === mode && entry.id === blobId(readFileSync(path));
}

async function git(args: string[], variables = {}, input?: string): Promise<Buffer> {
  const env = { ...process.env, ...variables } as Record<string, string>;
  const { code, stdout, stderr } = await launch("git", args, { cwd: ".", env, input });
  if (code !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
  return stdout;
}

async function list(args: string[], variables = {}): Promise<string[]> {
  return (await git([...args, "-z"], variables)).toString().split("\0").slice(0, -1);
}
