import { createWriteStream, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { chooseAgent } from "../agents/choose.ts";
import { recording, replaying } from "../agents/recording.ts";
import type { Config } from "../config/config.ts";
import { unpublished } from "../git/published.ts";
import type { Repository } from "../git/repository.ts";
import { removeInBackground } from "../sandbox/layout.ts";
import { withSessionTools } from "../sandbox/session-tools.ts";
import { redact } from "../secrets/redact.ts";
import { secretsIn } from "../secrets/values.ts";
import type { Ledger } from "../store/ledger.ts";
import type { Mirror } from "../store/mirror.ts";
import { defaultSlots } from "../worker/slot-count.ts";
import { work } from "../worker/worker.ts";
import { CHECKPOINT_MS, type Journal, type Workplace } from "../worker/workplace.ts";
import { commitRulesOf } from "./commit-rules.ts";
import { openSeats } from "./confinement.ts";
import { environment, type Home } from "./home.ts";
import { isRunning, refuseIfGoing } from "./jobs.ts";
import { BadInput } from "./output.ts";

interface Wiring {
  home: Home;
  repository: Repository;
  ledger: Ledger;
  mirror: Mirror;
  config: Config;
  isConfined: boolean;
  signal: AbortSignal;
  agentFor: Workplace["agentFor"];
  say: (line: string) => void;
  verbose?: boolean;
}

/** Without a reader to slow the agent down, a log that outgrows this loses lines rather than filling memory or disk. */
const LARGEST_LOG = 50 * 2 ** 20;

export async function workLocally({
  home,
  repository,
  ledger,
  mirror,
  config,
  isConfined,
  signal,
  agentFor,
  ...voice
}: Wiring): Promise<void> {
  const { id } = ledger.run;
  const [remotes, rules, secrets] = await Promise.all([
    home.remotes(),
    commitRulesOf(home),
    unpublished(repository, ledger.run.base.commit, secretsIn(environment)),
  ]);
  Object.assign(repository, { shownRemotes: remotes, userRules: rules });
  const own = join(home.folder, "runs", id, "scratch-folders", String(process.pid));
  const root = await scratchFolder(own);
  const agentEnv = await withSessionTools(
    environment,
    join(root, "tools/bin"),
    new URL("../tools.mjs", import.meta.url),
  );
  const readable = [...repository.borrowed, repository.largeFiles.folder, join(root, "tools")];
  const sandbox = await openSeats({ home, config, root, agentEnv, readable, base: ledger.run.base.commit }, isConfined);
  repository.detours = sandbox.detours;
  try {
    const isNeeded = await work({
      ledger,
      mirror,
      repository,
      sandbox,
      config,
      signal,
      agentFor,
      journal: localJournal(join(home.folder, "runs", id, "logs"), voice),
      job: { id: String(process.pid) },
      slots: config.parallel ?? defaultSlots(),
      pace: { saveMs: 250, pollMs: 500, checkpointMs: CHECKPOINT_MS },
      unpushable: [],
      secrets: () => secrets,
      download: async (url) => (await import("../github/attachments.ts")).downloadPublicAttachment(url),
    });
    if (!isNeeded) refuseIfGoing(ledger.run);
  } finally {
    await sandbox.close();
    // Removal can take minutes, so the result does not wait for it, and later work takes another folder.
    await rm(own, { force: true });
    removeInBackground(root);
  }
}

/** Outside the repository, where tools would find its node_modules or refuse paths under .git. The file `own` names it. */
async function scratchFolder(own: string): Promise<string> {
  const owners = dirname(own);
  await mkdir(owners, { recursive: true });
  // A dead process's folder is taken over, which is how the sandbox finds what it left running. Only one rename wins.
  for (const owner of await readdir(owners)) {
    if (!isRunning(owner)) await rename(join(owners, owner), own).catch(() => {});
    const left = existsSync(own) && (await readFile(own, "utf8"));
    if (left && existsSync(left)) return left;
  }
  const root = await mkdtemp(join(tmpdir(), "ralph-run-"));
  await writeFile(own, root);
  return root;
}

export function localAgents(
  { record, replay }: { record?: string; replay?: string },
  project: string,
): Workplace["agentFor"] {
  if (record !== undefined && replay !== undefined) throw new BadInput("Give either --record or --replay, not both.");
  if (record !== undefined) return (agent) => recording(chooseAgent(agent, environment, { project }), record);
  if (replay === undefined) return (agent) => chooseAgent(agent, environment, { project });
  const recorded = replaying(replay);
  if ("error" in recorded) throw new BadInput(recorded.error);
  return recorded;
}

function localJournal(folder: string, { say, verbose }: Pick<Wiring, "say" | "verbose">): Journal {
  mkdirSync(folder, { recursive: true });
  return {
    note: (line) => say(redact(line)),
    transcript(title, { id, prompt }) {
      writeFileSync(join(folder, `${id}.prompt.md`), redact(prompt));
      const log = createWriteStream(join(folder, `${id}.log`)).on("error", () => {});
      let room = LARGEST_LOG;
      return {
        write(written) {
          room -= written.length + 1;
          if (room <= 0) return;
          const line = redact(written);
          log.write(`${line}\n`);
          if (verbose) say(`[${title}] ${line}`);
        },
        end: () => log.end(),
      };
    },
  };
}
