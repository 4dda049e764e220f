import { beginRun, isReplaced } from "../commands/start.ts";
import type { Overrides } from "../config/config.ts";
import type { ConfigFile } from "../config/file.ts";
import { emptyRoot } from "../git/files.ts";
import { fetchMissing } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { advance } from "../run/advance.ts";
import type { EventBody } from "../run/events.ts";
import { textHash } from "../run/hash.ts";
import type { Run, Selection } from "../run/run.ts";
import { isFalseStart, isFinished } from "../run/status.ts";
import { Ledger } from "../store/ledger.ts";
import type { Home } from "./home.ts";
import { forgetDeadJobs, runningJob } from "./jobs.ts";
import { BadInput } from "./output.ts";
import { configOf, freezeConfig, frozenConfig } from "./settings.ts";
import { runName, type Source } from "./source.ts";
import { currentRun } from "./user-branch.ts";

interface Continuation {
  by: string;
  /** Absent for a bare `ralph run`. */
  source?: Source;
  selection: Selection;
  yolo?: boolean;
}

export interface Request {
  source: Source;
  file: ConfigFile;
  base?: string;
  overrides: Overrides;
  selection: Selection;
  yolo?: boolean;
  /** Nothing passes from the last run to this one. */
  fresh?: boolean;
}

/** A file is the same source after an edit; a goal only while its words are. */
function sourceKey({ path, prd }: Source): string {
  return textHash(path ?? prd);
}

export async function lastRunOf(home: Home, source: Source): Promise<Run | undefined> {
  const id = home.read("sources", sourceKey(source));
  const isKept = id !== undefined && home.hasRuns && (await home.store().list()).includes(id);
  return isKept ? (await currentRun(home, id)).run : undefined;
}

/** Whether the request means the run that its source started earlier, and no new one. */
export async function continues(home: Home, { source, file, base }: Request, run: Run): Promise<boolean> {
  const changes = {
    isConfigChanged: async () => frozenConfig(home, run).text !== file.text,
    hasBaseMoved: async () => (await findBase(home, base ?? configOf(file, {}).base)).commit !== run.base.commit,
  };
  if (await isReplaced(run, changes)) return false;
  if (!isFinished(run) || run.source.prd === textHash(source.prd)) return true;
  const titles = new Set(run.stories.map(({ title }) => title));
  const isRelated =
    source.reading.kind === "plan" && source.reading.plan.stories.some(({ title }) => titles.has(title));
  return isRelated && !(await home.holds("HEAD", run.head));
}

/** `last` is the source's latest run as the caller saw it. */
export async function beginLocally(
  home: Home,
  author: Repository["author"],
  request: Request,
  last: Run | undefined,
): Promise<Run> {
  const { source, file, overrides, selection, yolo } = request;
  const config = configOf(file, overrides);
  const [base, branches] = await Promise.all([
    findBase(home, request.base ?? config.base, author),
    home.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"),
  ]);
  await home.create();
  const repository = home.repository(author);
  const store = home.store(repository);
  const [ids, ours] = await Promise.all([
    store.list(),
    repository.git(["for-each-ref", "--format=%(refname)", "refs/heads"]),
    fetchMissing(home.repository(author, home.gitFolder), [base.commit]),
  ]);
  const latest = home.read("sources", sourceKey(source));
  if (latest !== undefined && latest !== last?.id && ids.includes(latest)) throw justStarted(latest);
  const stem = runName(source);
  let id = stem;
  for (let number = 2; ids.includes(id); number++) id = `${stem}-${number}`;
  const taken = `${branches}\n${ours}`
    .split("\n")
    .map((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, ""))
    .filter(Boolean);
  const files = await committedFiles(repository, base.commit, source);
  const start = { ...source, id, now: Date.now(), startedBy: author.name, files, base, config, taken };
  async function prepare(run: Run): Promise<{ run: Run }> {
    await freezeConfig(home, id, file);
    await home.write(id, "sources", sourceKey(source));
    return { run };
  }
  // After --fresh, a run that has something to lose can still be continued by its id.
  const replaced = last && isFalseStart(last) && !runningJob(last) ? await Ledger.open(store, last.id) : undefined;
  const venue = { store, now: Date.now, prepare, retire: (ledger: Ledger) => ledger.save() };
  const predecessor = request.fresh || replaced?.run.closed ? undefined : replaced?.run;
  const begun = await beginRun(venue, { ...start, overrides, selection, yolo, predecessor }, replaced);
  if ("error" in begun) throw new BadInput(begun.error);
  if (!begun.ledger) throw justStarted(id);
  return begun.ledger.run;
}

function justStarted(id: string): BadInput {
  return new BadInput(`The run ${id} is already going: another process has just started it.`);
}

async function findBase(home: Home, named: string | undefined, author?: Repository["author"]): Promise<Run["base"]> {
  const [commit, branch] = await Promise.all([
    home.git("rev-parse", "--verify", "--quiet", "--end-of-options", `${named ?? "HEAD"}^{commit}`),
    named ?? home.git("branch", "--show-current"),
  ]);
  if (commit) return { branch: branch || "HEAD", commit };
  if (!branch || branch !== (await home.git("branch", "--show-current")))
    throw new BadInput(`There is no branch ${named ?? "HEAD"} to start from.`);
  await home.create();
  return { branch, commit: await emptyRoot(home.repository(author)) };
}

/** Progress can be recorded only in a plan that the base holds just as it was read. */
async function committedFiles(repository: Repository, commit: string, { sources }: Source): Promise<string[]> {
  const unix = (text: string | undefined) => text?.replaceAll("\r\n", "\n");
  for (const [path, text] of Object.entries(sources)) {
    if (unix(await repository.readFile(commit, path)) !== unix(text)) return [];
  }
  return Object.keys(sources);
}

/** Brings an earlier run in line with the command that continues it. */
export function carryOn(ledger: Pick<Ledger, "run" | "apply">, { by, source, selection, yolo }: Continuation): void {
  ledger.apply({ type: "timePassed" });
  forgetDeadJobs(ledger);
  // A bare `ralph run` after a question must not widen `--only` to the whole plan.
  const keeps = !source && Object.keys(selection).length === 0 && !isFinished(ledger.run);
  const chosen = keeps ? ledger.run.options.selection : selection;
  const edit = source?.reading.kind === "plan" ? { plan: source.reading.plan, prd: source.prd } : undefined;
  const refusal = ledger.apply({ type: "continued", by, ...edit, yolo, selection: chosen, keepBlocked: true });
  if (refusal) throw new BadInput(refusal);
}

/** The run as `carryOn` would leave it, never saved. */
export function imagineContinued(run: Run, continuation: Continuation): Run {
  const ledger = {
    run,
    apply(body: EventBody) {
      const advanced = advance(ledger.run, { ...body, at: Date.now() });
      ledger.run = advanced.run;
      return advanced.refusal;
    },
  };
  carryOn(ledger, continuation);
  return ledger.run;
}
