import picomatch from "picomatch";
import type { RefChange, Repo, Scene } from "../state.ts";
import { ancestry, changesBetween } from "./history.ts";
import { readCommit, readContent, readObject } from "./objects.ts";
import { branchOf, listRefs } from "./refs.ts";
import { brokenRule } from "./rulesets.ts";

/** `reason` is what git prints in brackets after the ref; `detail` goes on its `remote:` lines. */
type Rejection = { reason: string; detail?: string; status: number };

export function isProtected(repo: Repo, branch: string) {
  return picomatch.isMatch(branch, repo.protectedBranches);
}

export function rejectionOf(scene: Scene, change: RefChange): Rejection | undefined {
  const { repo } = scene;
  const { ref, before, after } = change;
  const branch = branchOf(ref);
  if (ref.startsWith("refs/pull/")) return { reason: "deny updating a hidden ref", status: 422 };
  if (picomatch.isMatch(ref, repo.refusedRefs)) return { reason: "pre-receive hook declined", status: 422 };
  if (!after && branch === repo.defaultBranch) {
    return { reason: `refusing to delete the current branch: ${ref}`, status: 422 };
  }
  if (before && branch && isProtected(repo, branch)) {
    const rule = after ? "Changes must be made through a pull request." : "Cannot delete this branch";
    const detail = `error: GH006: Protected branch update failed for ${ref}.\n\n- ${rule}`;
    return { reason: "protected branch hook declined", detail, status: 422 };
  }
  const rule = brokenRule(scene, change);
  if (rule) {
    const detail = `error: GH013: Repository rule violations found for ${ref}.\n\n- ${rule}`;
    return { reason: "push declined due to repository rule violations", detail, status: 422 };
  }
  if (!after || readObject(repo.gitDir, after)?.type !== "commit") return undefined;
  const files = introducedFiles(repo, after, before);
  return oversizeFile(repo, files) ?? forbiddenWorkflow(scene, files);
}

type Files = ReturnType<typeof changesBetween>;

/** Changes in commits that no ref reaches yet. A merge introduces only what differs from every parent. */
function introducedFiles({ gitDir }: Repo, tip: string, before?: string): Files {
  const { parents } = readCommit(gitDir, tip);
  if (parents.length === 0 || parents.join() === before) {
    // The usual case needs no history, unless it would be refused.
    const files = changesBetween(gitDir, parents[0], tip);
    if (!files.some(isWorkflow)) return files;
  }
  const tips = listRefs(gitDir).flatMap(({ sha }) => (readObject(gitDir, sha)?.type === "commit" ? [sha] : []));
  return [...ancestry(gitDir, [tip], ancestry(gitDir, tips))].flatMap((sha) => {
    const [first, ...others] = readCommit(gitDir, sha).parents;
    const alsoChanged = others.map((parent) => new Set(changesBetween(gitDir, parent, sha).map(({ path }) => path)));
    return changesBetween(gitDir, first, sha).filter(({ path }) => alsoChanged.every((paths) => paths.has(path)));
  });
}

function isWorkflow({ path }: { path: string }) {
  return path.startsWith(".github/workflows/");
}

function oversizeFile({ gitDir, maxFileBytes }: Repo, files: Files) {
  const megabytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(2)} MB`;
  for (const { path, after } of files) {
    const size = after ? readContent(gitDir, after).length : 0;
    if (size <= maxFileBytes) continue;
    const detail = [
      `error: File ${path} is ${megabytes(size)}; this exceeds GitHub's file size limit of ${megabytes(maxFileBytes)}`,
      "error: GH001: Large files detected. You may want to try Git Large File Storage - https://git-lfs.github.com.",
    ].join("\n");
    return { reason: "pre-receive hook declined", detail, status: 422 };
  }
}

function forbiddenWorkflow({ credential }: Scene, files: Files) {
  if (!("permissions" in credential) || credential.permissions.workflows === "write") return undefined;
  const path = files.find(isWorkflow)?.path;
  if (!path) return undefined;
  const reason = `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`;
  return { reason, status: 403 };
}
