import { setTimeout as sleep } from "node:timers/promises";
import type { Hub } from "../../github/client.ts";
import { workflowFault } from "../../github/workflow.ts";
import { execute } from "../../sandbox/trusted.ts";
import { branchTip } from "../../store/rest.ts";
import { environment } from "../home.ts";
import type { Checkout } from "./checkout.ts";

/** GitHub lists a pushed workflow only after a moment. */
const LISTING_WAITS_MS = [500, 1500, 3000, 5000];

/** Why a push from here would not hold Ralph's files alone, or not reach the default branch. */
export async function pushObstacle({ home }: Checkout, hub: Hub, branch: string): Promise<string | undefined> {
  if ((await home?.git("branch", "--show-current")) !== branch) return `${branch} is not checked out.`;
  const head = await home?.git("rev-parse", "--verify", "--quiet", "HEAD");
  return head === (await branchTip(hub, branch)) ? undefined : `Your ${branch} differs from the one on GitHub.`;
}

/** With the user's own hooks and signing. Whatever else is staged stays so. */
export async function commitAndPush(checkout: Checkout, hub: Hub, branch: string, paths: string[]): Promise<void> {
  async function git(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await execute("git", args, { cwd: checkout.top, env: environment });
    if (code !== 0) throw new Error(`git ${args[0]} failed: ${(stderr || stdout.toString()).trim()}`);
    return stdout.toString();
  }
  const before = await checkout.home?.git("rev-parse", "--verify", "--quiet", "HEAD");
  await git("add", "--", ...paths);
  await git("commit", "--only", "--message", "Set up Ralph", "--", ...paths);
  const range = before ? `${before}..HEAD` : "HEAD";
  const changed = await git(
    "log",
    "--root",
    "--format=",
    "--name-only",
    "--no-renames",
    "--no-show-signature",
    "-z",
    range,
  );
  const other = changed.split("\0").find((path) => path && !paths.includes(path));
  if (other) throw new Error(`A hook added ${other} to the commit, so it was not pushed.`);
  const alone = ["--no-follow-tags", "--recurse-submodules=no"];
  await git("push", ...alone, "--set-upstream", "--", checkout.remote ?? "origin", `HEAD:refs/heads/${branch}`);
  for (const wait of LISTING_WAITS_MS) {
    if (!(await workflowFault(hub))) return;
    await sleep(wait);
  }
}
