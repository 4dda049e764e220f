import pMap from "p-map";
import type { Member } from "../plan/issue/members.ts";
import { readIssue } from "../plan/issue/read.ts";
import { templatePaths } from "../plan/issue/templates.ts";
import { type Loaded, loadPlan, type PlanFiles } from "../plan/load.ts";
import { visibleText } from "../plan/visible.ts";
import { prdText, type Start } from "../run/start.ts";
import { unless } from "../store/http.ts";
import { branchTip } from "../store/rest.ts";
import { type Hub, where } from "./client.ts";
import { readDiscussion, type Trust } from "./discussion.ts";
import { filesAt, TooLarge } from "./files.ts";
import type { Issue } from "./payloads.ts";
import { isVouchedFor, writerTest } from "./permission.ts";
import { defaultBranch } from "./workflow.ts";

export type Source = Pick<Start, "title" | "reading" | "prd" | "path" | "files" | "discussion">;

interface Origin {
  issue?: Issue;
  path?: string;
  /** When a writer vouched for the issue, and so for those that it lists. */
  labelledAt?: number;
  isTrusted?: Trust;
}

type Listed = Awaited<ReturnType<Hub["octokit"]["issues"]["listSubIssues"]>>["data"][number];

/** A listed issue was changed by someone whom nobody vouches for. */
class Unvouched extends Error {}

/** An issue or a pull request. */
export async function fetchIssue(hub: Hub, number: number | undefined): Promise<Listed | undefined> {
  if (number === undefined) return undefined;
  return (await unless([404, 410], hub.octokit.issues.get({ ...where(hub), issue_number: number })))?.data;
}

/** Reads the plan at `path`, or else the issue's, with the repository as of `commit`. */
export async function readSource(hub: Hub, commit: string, from: Origin): Promise<Source | { error: string }> {
  const { issue, path, isTrusted = writerTest(hub) } = from;
  const files = filesAt(hub, commit);
  try {
    const discussion = issue && (await readDiscussion(hub, issue.number, isTrusted));
    const isDiscussed = Boolean(discussion && discussion.comments.length + discussion.steering.length > 0);
    const loaded: Loaded & { path?: string; written?: string } =
      issue && path === undefined
        ? await loadIssue(hub, { ...from, issue, isTrusted, isDiscussed }, commit, files)
        : { ...(await loadPlan(path ?? "", files)), path };
    if (loaded.kind === "invalid") return { error: loaded.message };
    return {
      title: visibleText(issue?.title ?? path ?? ""),
      reading: loaded,
      prd: prdText({ ...(loaded.written && { "the issue": loaded.written }), ...loaded.sources }),
      path: loaded.path,
      files: Object.keys(loaded.sources),
      discussion,
    };
  } catch (error) {
    if (error instanceof TooLarge || error instanceof Unvouched) return { error: error.message };
    throw error;
  }
}

/** `written` is the text of every issue that was read. */
async function loadIssue(
  hub: Hub,
  from: Origin & { issue: Issue; isTrusted: Trust; isDiscussed: boolean },
  commit: string,
  files: PlanFiles,
): Promise<Loaded & { path?: string; written: string }> {
  const { issue, isDiscussed } = from;
  const [children, blockedBy] = await Promise.all([
    related(hub, "listSubIssues", issue.number),
    blockersOf(hub, issue.number),
  ]);
  const own = children.filter((child) => isOwn(hub, child));
  const subIssues = await pMap(own, (child) => memberOf(hub, child, from), { concurrency: 4 });
  const members = [...subIssues];
  async function linked(number: number): Promise<Member | undefined> {
    const found = number === issue.number ? undefined : await fetchIssue(hub, number);
    const member = found && isOwn(hub, found) ? await memberOf(hub, found, from) : undefined;
    if (member) members.push(member);
    return member;
  }
  const body = issue.body ?? "";
  const loaded = await readIssue(
    { title: issue.title, body, repository: hub.url, subIssues, blockedBy, isDiscussed },
    { files, templateFiles: templateFiles(hub, commit, files), linked },
  );
  const foreign = children.length - own.length;
  const warnings = loaded.kind === "plan" ? loaded.plan.warnings : loaded.kind === "goal" ? loaded.warnings : undefined;
  if (foreign > 0) warnings?.push(`Sub-issues in other repositories are not read. This issue has ${foreign}.`);
  const inOrder = subIssues.length > 0 ? members : members.toSorted((a, b) => a.number - b.number);
  const texts = [{ title: issue.title, body }, ...inOrder].map((each) =>
    visibleText(`# ${each.title}\n\n${each.body}`),
  );
  return { ...loaded, written: texts.join("\n\n") };
}

async function related(
  hub: Hub,
  list: "listSubIssues" | "listDependenciesBlockedBy",
  issue: number,
): Promise<Listed[]> {
  const query = { ...where(hub), issue_number: issue, per_page: 100 };
  return (await unless([404, 410], hub.octokit.paginate(hub.octokit.issues[list], query))) ?? [];
}

async function blockersOf(hub: Hub, issue: number): Promise<Member["blockedBy"]> {
  const blockers = await related(hub, "listDependenciesBlockedBy", issue);
  return blockers
    .filter((each) => isOwn(hub, each))
    .map(({ number, state }) => ({ number, closed: state === "closed" }));
}

/** The App may read an issue in a private repository that this one's readers may not. A moved issue redirects there. */
function isOwn(hub: Hub, { html_url }: Listed): boolean {
  return html_url.toLowerCase().startsWith(`${hub.url.toLowerCase()}/`);
}

async function memberOf(
  hub: Hub,
  found: Listed,
  { labelledAt, isTrusted }: Origin & { isTrusted: Trust },
): Promise<Member> {
  const { number, title, state, pull_request: pull } = found;
  const member = { number, title, body: found.body ?? "", closed: state === "closed", blockedBy: [] };
  if (pull) return { ...member, body: "", pull: { merged: Boolean(pull.merged_at) } };
  if (member.closed) return member;
  const mayBeEdited = labelledAt !== undefined && Date.parse(found.updated_at) >= labelledAt;
  if (mayBeEdited && !(await isVouchedFor(hub, found, labelledAt))) {
    throw new Unvouched(
      `Someone without write access edited issue ${number} after this one was labelled. Check what it says now.`,
    );
  }
  const [blockedBy, discussion] = await Promise.all([
    blockersOf(hub, number),
    found.comments > 0 ? readDiscussion(hub, number, isTrusted) : undefined,
  ]);
  return {
    ...member,
    blockedBy,
    comments: discussion && [...discussion.comments, ...discussion.steering],
  };
}

/** The public `.github` repository of the owner, whose templates stand in for a repository that has none. */
async function ownersFiles(hub: Hub): Promise<PlanFiles | undefined> {
  const shared = { ...hub, repo: ".github", nodeId: undefined };
  const found = (await unless([403, 404], hub.octokit.repos.get(where(shared))))?.data;
  const tip = found && !found.private && (await branchTip(shared, found.default_branch));
  return tip ? filesAt(shared, tip) : undefined;
}

/** Looks only when a file is asked for. `files` are those of `commit`, which is most often the default branch's tip. */
function templateFiles(hub: Hub, commit: string, files: PlanFiles): PlanFiles {
  let found: Promise<PlanFiles> | undefined;
  async function find(): Promise<PlanFiles> {
    const tip = await branchTip(hub, await defaultBranch(hub));
    const own = tip && tip !== commit ? filesAt(hub, tip) : files;
    return (await templatePaths(own)).length > 0 ? own : ((await ownersFiles(hub)) ?? own);
  }
  function opened(): Promise<PlanFiles> {
    found ??= find();
    return found;
  }
  return { read: async (path) => (await opened()).read(path), list: async (folder) => (await opened()).list(folder) };
}
