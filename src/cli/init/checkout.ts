import { accessSync, constants, statSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { detect, MANIFEST_PATHSPECS, type Step } from "../../config/detect/detect.ts";
import { summaryOf } from "../../config/detect/recipes.ts";
import type { Hub } from "../../github/client.ts";
import { execute } from "../../sandbox/trusted.ts";
import { type Address, addressOf } from "../../setup/origin.ts";
import { environment, Home } from "../home.ts";
import { BadInput } from "../output.ts";
import { hubAt } from "../remote.ts";

/** The folder that is being set up, which need not be a repository yet. */
export interface Checkout {
  top: string;
  home?: Home;
  remote?: string;
  address?: Address;
  /** As far as git knows. */
  defaultBranch: string;
  stack: { setup: Step[]; gates: Step[] };
}

export async function findCheckout(): Promise<Checkout> {
  const home = await Home.find().catch((error) => {
    if (!(error instanceof BadInput)) throw new Error("Ralph needs git. Install it, and put it on PATH.");
    return undefined;
  });
  const top = home?.top ?? process.cwd();
  const remotes = (await home?.git("remote"))?.split("\n") ?? [];
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  const [url, head, current, paths] = await Promise.all([
    remote && home?.git("remote", "get-url", "--", remote),
    remote && home?.git("symbolic-ref", "--short", `refs/remotes/${remote}/HEAD`),
    home?.git("branch", "--show-current"),
    manifestsIn(top, home),
  ]);
  return {
    top,
    home,
    remote,
    address: url ? addressOf(url) : undefined,
    defaultBranch: head?.slice(`${remote}/`.length) || current || "main",
    stack: await detect({ paths, read: (path) => readFile(join(top, path), "utf8").catch(() => undefined) }),
  };
}

async function manifestsIn(top: string, home: Home | undefined): Promise<string[]> {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...MANIFEST_PATHSPECS];
  const paths = (text = "") => text.split("\0").filter(Boolean);
  if (home) return paths(await home.git(...list));
  // An empty repository elsewhere lets git list a folder that has none.
  const empty = await mkdtemp(join(tmpdir(), "ralph-init-"));
  const git = (...args: string[]) => execute("git", [`--git-dir=${empty}`, ...args], { cwd: top, env: environment });
  try {
    await git("init", "--bare", "--template=");
    return paths((await git("--work-tree=.", ...list)).stdout.toString());
  } finally {
    await rm(empty, { recursive: true });
  }
}

/** A repository as the user's token sees it, or what that still needs. */
export function connect({ server, owner, repo }: Address): Hub | { error: string } {
  try {
    return hubAt(new URL(server), owner, repo);
  } catch (error) {
    if (error instanceof BadInput) return { error: error.message };
    throw error;
  }
}

export function describeStep(step: Step): string {
  return `${summaryOf(step)}${step.dir === "." ? "" : ` (in ${step.dir})`}`;
}

/** Whether a shell in `folder` would find the program. It is not started. */
export function isInstalled(program: string, folder: string): boolean {
  const places = program.includes("/") ? [folder] : (environment.PATH ?? "").split(delimiter);
  return places.some((place) => {
    try {
      accessSync(resolve(place, program), constants.X_OK);
      return statSync(resolve(place, program)).isFile();
    } catch {
      return false;
    }
  });
}
