import { parseOverrides } from "../config/parse.ts";
import { summaryOf } from "../report/summary.ts";
import { goalText, health, healthText, startText } from "../report/terminal.ts";
import { resumesAt } from "../run/holds.ts";
import { takesConfig } from "../run/reconfigure.ts";
import type { Run, Selection } from "../run/run.ts";
import { hasDueWork } from "../run/schedule.ts";
import { type Status, statusOf } from "../run/status.ts";
import { Ledger } from "../store/ledger.ts";
import { publishFully } from "../store/mirror.ts";
import { beginLocally, carryOn, continues, imagineContinued, lastRunOf, type Request } from "./begin.ts";
import { settleConfinement } from "./confinement.ts";
import { Home } from "./home.ts";
import { imagineRun } from "./imagine.ts";
import { refuseIfGoing } from "./jobs.ts";
import { localAgents, workLocally } from "./local-worker.ts";
import { BadInput, print, say } from "./output.ts";
import { configOf, frozenConfig, readConfigFile, withOwnScript } from "./settings.ts";
import { readSource } from "./source.ts";
import { isIssueAddress, printStatus, type Target } from "./status.ts";
import { currentRun, UserBranch } from "./user-branch.ts";

export interface RunOptions extends Target, Selection {
  config?: string;
  base?: string;
  agent?: string;
  model?: string;
  preset?: string;
  parallel?: string;
  limits?: string;
  yolo?: boolean;
  fresh?: boolean;
  dryRun?: boolean;
  verbose?: boolean;
  record?: string;
  replay?: string;
}

const EXIT_CODES: Record<Status, number> = {
  done: 0,
  partial: 0,
  blocked: 1,
  failed: 1,
  planning: 1,
  running: 1,
  waiting: 3,
  paused: 3,
  stopped: 3,
};
const INTERRUPTED = 130;

export async function runPlan(words: readonly string[], options: RunOptions): Promise<number> {
  if (isIssueAddress(words.join(" ")))
    throw new BadInput('Label the issue "ralph" to run it on GitHub. To run it here, give its text as the goal.');
  const parsed = parseOverrides(options);
  if ("error" in parsed) throw new BadInput(parsed.error);
  const { overrides } = parsed;
  const { only, maxStories, base, yolo, fresh } = options;
  const selection = { ...(only && { only }), ...(maxStories && { maxStories }) };
  const home = await Home.find();
  const agentFor = localAgents(options, home.top);
  const source = words.length > 0 ? await readSource(words, home.top) : undefined;
  const request = source && {
    source,
    file: readConfigFile(home, options.config),
    base,
    overrides,
    selection,
    yolo,
    fresh,
  };
  const last = source && (await lastRunOf(home, source));
  const earlier = await runToContinue(home, request, last, options);
  const continuation = { source, selection, yolo };
  if (options.dryRun && earlier) return printDryRun(imagineContinued(earlier, { ...continuation, by: "" }), options);
  if (options.dryRun && request)
    return printDryRun(imagineRun(request.source, configOf(request.file, overrides), selection), options);

  // Before a run begins, since it would keep a config that this machine cannot follow.
  const file = earlier ? frozenConfig(home, earlier) : (request as Request).file;
  const isConfined = await settleConfinement(
    home,
    configOf(file, { ...earlier?.options.overrides, ...overrides }),
    options,
  );
  const repository = await home.authoredRepository();
  const isFirst = !home.hasRuns;
  const run = earlier ?? (await beginLocally(home, repository.author, request as Request, last));
  const branch = new UserBranch(home, repository, run);
  const ledger = (await Ledger.open(branch.watching(home.store(repository)), run.id)) as Ledger;
  const frozen = frozenConfig(home, run);
  const config = await withOwnScript(
    configOf(frozen, { ...run.options.overrides, ...overrides }),
    home,
    run.base.commit,
  );
  ledger.apply({ type: "timePassed" });
  refuseIfGoing(ledger.run);
  await home.write(run.id, "latest");
  const rights = isConfined ? "confined" : "with your rights";
  if (isFirst) say(options, `Agents run here ${rights}, each in a checkout of its own. Yours is left alone.`);
  if (earlier) carryOn(ledger, { ...continuation, by: repository.author.name });
  else if ((await home.git("cat-file", "-e", `${run.base.branch}^{commit}`)) === undefined)
    say(options, `${run.base.branch} has no commit yet, so this run starts from nothing: no file here is part of it.`);
  else if (await home.git("status", "--porcelain", "--untracked-files=no"))
    say(options, "Uncommitted changes are not part of this run.");
  if (!earlier && startText(run)) say(options, startText(run));
  if (request && request.file.text !== frozen.text) {
    const resume = takesConfig(ledger.run) ? '"ralph resume" takes the new one, and ' : "";
    say(
      options,
      `This run keeps the config that it started with. ${resume}--fresh starts again${resume ? "" : " with the new one"}.`,
    );
  }

  const controller = new AbortController();
  const { signal } = controller;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort());
  const isLive = process.stdout.isTTY && process.stdout.rows > 0 && !options.json && process.env.TERM !== "dumb";
  const screen = isLive
    ? new (await import("./screen.ts")).Screen(ledger, repository.author.name, controller, home)
    : undefined;
  const voice = { say: (line: string) => (screen ? screen.print(line) : say(options, line)), verbose: options.verbose };
  try {
    do {
      if (hasDueWork(ledger.run) || resumesAt(ledger.run))
        await workLocally({ home, repository, ledger, mirror: branch, config, isConfined, signal, agentFor, ...voice });
    } while (await screen?.waitForWork());
  } finally {
    screen?.close();
  }
  await publishFully(ledger, branch);
  if (branch.isRestored)
    say(
      options,
      `${run.branch} had been deleted. It was restored, since ${run.base.branch} does not hold its commits.`,
    );
  const status = statusOf(ledger.run);
  const code = controller.signal.aborted && EXIT_CODES[status] !== 0 ? INTERRUPTED : EXIT_CODES[status];
  if (!options.json) say(options, "");
  printStatus(
    options,
    ledger.run,
    branch.advice(ledger.run) ?? (code === 0 ? undefined : 'Then "ralph run" carries on.'),
  );
  return code;
}

async function runToContinue(
  home: Home,
  request: Request | undefined,
  last: Run | undefined,
  options: RunOptions,
): Promise<Run | undefined> {
  if (request) return last && !options.fresh && (await continues(home, request, last)) ? last : undefined;
  if (options.fresh) throw new BadInput("Name the plan to start afresh.");
  return (await currentRun(home, options.run)).run;
}

function printDryRun(run: Run, options: RunOptions): number {
  const text = () => (run.planning ? goalText(run) : healthText(run));
  print(options, { ...summaryOf(run), status: "dry-run", health: health(run) }, text);
  return 0;
}
