import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import type { AgentConfig } from "../config/agent.ts";
import { servicesIn } from "../sandbox/network/hosts.ts";
import type { Env, Exit, Launch, Seat } from "../sandbox/sandbox.ts";
import type { Adapter, Api, Setup } from "./adapter.ts";
import type { Ending, Ran, Session, Usage } from "./agent.ts";
import { clearHistory, HISTORY, historyOf, nextMessage, readHistory } from "./conversation.ts";
import { errand, runBeside, setAside } from "./errands.ts";
import { type Fault, failure, type Identity } from "./faults.ts";
import { reaching } from "./hosts.ts";
import { nodeProblem } from "./install.ts";
import { type Call, openKeyProxy, proxyProblem, sparingLoopback } from "./key-proxy.ts";
import { meter, readFault } from "./meter.ts";
import { usageOf } from "./prices.ts";
import { GOOGLE_KEY_FILE } from "./providers.ts";
import { Watcher } from "./watcher.ts";

/** Some CLIs wait in silence for as long as the API asks. Beyond this, the run does the waiting. */
const LONGEST_WAIT_MS = 60_000;
const LONGEST_LAST_WORDS = 4000;
/** It goes into paths and arguments. */
const ID = /^\w[\w-]{7,99}$/;

/** Agents whose CLI counts dollars that no cap does: a subscription's, or those of a price that it has guessed. */
const overcounting = new WeakSet<AgentConfig>();

/** An agent, ready for sessions. */
interface Rig {
  adapter: Adapter;
  config: AgentConfig;
  own: Env;
  /** The harness's, which say how it reaches the model. */
  env: Env;
  home?: string;
  project?: string;
  /** Present when its calls go through the key proxy. */
  api?: Api;
  identity: Identity;
}

/** One session of any CLI. */
export async function drive(rig: Rig, seat: Seat, session: Session): Promise<Ran> {
  const { adapter, config, own, home, project, api } = rig;
  const problem = api && proxyProblem(api, own);
  if (problem) return { ending: { as: "unusable", detail: problem }, usage: {} };
  const { resume } = session;
  if (resume && resume.program !== adapter.program) {
    return { ending: { as: "unresumable", detail: `The conversation was with \`${resume.program}\`.` }, usage: {} };
  }
  if ((session.budgetUsd ?? 1) <= 0) return { ending: { as: "capped" }, usage: {} };
  const early = new AbortController();
  let wasNotional = false;
  async function usage(): Promise<Usage> {
    // A subscription can run into paid use, and then the earlier word must be taken back.
    wasNotional ||= watcher.notional;
    return { ...(await usageOf(watcher.account, config)), ...(wasNotional && { notional: watcher.notional }) };
  }
  const inTurn = pLimit(1);
  const spent = () => void inTurn(() => usage().then(session.onUsage));
  const watcher = new Watcher({ progress: session.onProgress, spent, stop: (why) => early.abort(why) }, rig.identity);

  /** How the latest call through the proxy failed. */
  let refusal: Fault | undefined;
  function observe({ answer, sentBytes }: Call) {
    refusal = undefined;
    if ((answer.statusCode ?? 0) >= 400) {
      readFault(answer, (fault) => {
        refusal = fault;
        const isLong = (fault.resetAt ?? 0) - Date.now() > LONGEST_WAIT_MS;
        if (isLong || fault.status === 401 || fault.cause === "empty") watcher.stop(fault);
      });
    } else meter(answer, sentBytes, (charge) => watcher.meter(charge, answer));
  }

  const rules = await Promise.all((adapter.rules ?? []).map((path) => session.readBase?.(path))).catch(
    (error: Error) => error,
  );
  if (rules instanceof Error) return { ending: { as: "failed", detail: rules.message }, usage: {} };
  const shared = resume || session.prompt.startsWith(session.shared ?? "") ? (resume ?? session).shared : undefined;
  const { rearrange } = adapter;
  const revise = shared && rearrange ? (body: unknown) => rearrange(body, shared, seat) : undefined;
  const onTraffic = () => watcher.activity.traffic();
  const proxy = api && (await openKeyProxy(api, { ...rig.env, ...own }, observe, { onTraffic, revise }));
  const setup = {
    config,
    seat: reaching(seat, servicesIn(proxy?.env ?? {})),
    home,
    userEnv: rig.env,
    project,
    base: Object.assign({}, ...rules),
    env: { ...own, ...proxy?.env, ...(proxy && sparingLoopback(rig.env)) },
    prompt: nextMessage(session.prompt, seat, resume),
    shared,
    budgetUsd: overcounting.has(config) ? undefined : session.budgetUsd,
    id: resume?.id ?? randomUUID(),
    earlier: resume?.files,
  };
  const signal = AbortSignal.any([session.signal, early.signal]);
  const ran = await run(adapter, setup, { ...session, signal }, watcher)
    .catch((error: Error): Ran => ({ ending: { as: "failed", detail: error.message }, usage: {} }))
    .finally(proxy?.close);
  const total = await inTurn(usage);
  const ending: Ending = early.signal.reason ?? ran.ending;
  if (total.notional || (ending.as === "capped" && (total.usd ?? 0) < (setup.budgetUsd ?? 0))) overcounting.add(config);
  // A status says more than a CLI's silence, or than its summary of an error.
  const better = refusal && ["failed", "idle", "timeout"].includes(ending.as) ? watcher.explain(refusal) : ending;
  const final = better.as === "failed" ? ending : better;
  // Whether the CLI or the API refused the earlier turns, or they fill the context, a fresh session is free of them.
  if (resume && !watcher.hasAnswered && (final.as === "failed" || final.as === "overflow")) {
    return { ending: { as: "unresumable", detail: final.detail }, usage: ran.usage };
  }
  const lastWords = session.hide(watcher.lastWords).slice(-LONGEST_LAST_WORDS) || undefined;
  return { ...ran, ending: final, usage: { ...total, ...ran.usage }, lastWords };
}

async function run(adapter: Adapter, setup: Setup, session: Session, watcher: Watcher): Promise<Ran> {
  const { config, seat } = setup;
  const tooOld = await nodeProblem(config, adapter, async () => (await errand(seat, "node --version")).output);
  const invocation = tooOld ? { error: tooOld } : adapter.launch(setup);
  if ("error" in invocation) return { ending: { as: "unusable", detail: invocation.error }, usage: {} };
  const { files = {}, overlay = {}, distrusted = [], before, after, report, env, ...launch } = invocation;
  for (const [name, text] of Object.entries(files)) handOver(seat, name, text);
  const keyFile = setup.env[GOOGLE_KEY_FILE];
  const copies = keyFile && { [GOOGLE_KEY_FILE]: handOver(seat, "google-key.json", readFileSync(keyFile, "utf8")) };
  const variables = { ...env, ...setup.env, ...copies, ...session.env };
  const { history } = adapter;
  if (history) await clearHistory(seat);
  for (const [name, bytes] of setup.earlier ?? [])
    handOver(seat, join(HISTORY, name), history?.revise?.(bytes) ?? bytes);
  let beside: string | undefined;
  const restore = await setAside(seat, [...(adapter.distrusted ?? []), ...distrusted], overlay, (touched) => {
    beside = session.beside?.(touched);
  });
  if ("error" in restore) return { ending: { as: "failed", detail: restore.error }, usage: {} };

  const command = config.path ?? adapter.program;
  function script(text: string, id: string, onLine?: Launch["onLine"]) {
    return errand(seat, text, [historyOf(seat), id, command], { env: variables, onLine });
  }
  // Should this fail, the CLI does not find the conversation, and says so.
  if (setup.earlier && history?.bring) await script(history.bring, setup.id);
  const prepared = before && (await script(before, setup.id));
  if (prepared && !prepared.ok) {
    await restore();
    return {
      ending: { as: "unusable", detail: `The agent's settings could not be put in place. ${prepared.output}` },
      usage: {},
    };
  }
  const read = adapter.follow(watcher, setup);
  const { activity } = watcher;
  const { lingering } = activity;
  const cli: Launch = {
    command,
    stdin: setup.prompt,
    ...launch,
    env: variables,
    timeoutMs: session.timeoutMs,
    idleMs: session.idleMs,
    activeAt: () => activity.latest,
    signal: AbortSignal.any([session.signal, lingering]),
    // What it says on being stopped must not replace its result.
    onLine: (line, stream) => lingering.aborted || (stream === "stdout" ? read(line) : watcher.say(line)),
  };
  const ran = await runBeside(seat, cli, beside);
  const exit: Exit = ran.ended === "aborted" && lingering.aborted ? { ...ran, ended: "exited", code: 0 } : ran;
  watcher.say("");
  const id = ID.exec(watcher.id ?? "")?.[0] ?? setup.id;
  if (report) await script(report, id, read);
  const ending = interruption(exit, session, adapter) ?? ownEnding(exit, adapter, setup, watcher);
  if (history?.take) await script(history.take, id);
  if (after) await script(after, setup.id);
  await restore();
  const kept = history && (await readHistory(seat));
  return {
    ending,
    usage: exit.peakBytes ? { cpuMs: exit.cpuMs, peakBytes: exit.peakBytes } : {},
    conversation: kept && { program: adapter.program, id, checkout: seat.workdir, shared: setup.shared, files: kept },
  };
}

/** For a CLI that exited by itself. */
function ownEnding(exit: Exit, adapter: Adapter, { earlier }: Setup, watcher: Watcher): Ending {
  // The same flags and key have started it before, so they are not what stopped it.
  if (earlier && !watcher.hasBegun) return failure(exit);
  const ending = adapter.ending?.(exit, watcher) ?? watcher.ending(exit);
  // Only where the model can be asked again, since its work may be whole.
  if (ending.as === "finished" && adapter.history && !watcher.endsInWords)
    return { as: "failed", detail: "The model ended with an empty answer." };
  return ending;
}

function handOver(seat: Seat, name: string, text: string | Buffer): string {
  const path = join(seat.exchange, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o600 });
  return path;
}

function interruption({ ended, tail }: Exit, session: Session, { npm, program }: Adapter): Ending | undefined {
  switch (ended) {
    case "exited":
      return undefined;
    case "aborted":
      return { as: "aborted" };
    case "timeout":
      return { as: "timeout", detail: `The session reached \`limits.session\` (${duration(session.timeoutMs)}).` };
    case "idle":
      return { as: "idle", detail: `The agent was silent for \`limits.idle\` (${duration(session.idleMs)}).` };
    case "unstartable": {
      const install = npm ? `Run \`npm install -g ${npm.name}@${npm.version}\`` : `Install \`${program}\``;
      const fix = `${install}, or set \`agent.path\` in the config.`;
      return { as: "unusable", detail: `The agent could not start (${tail.trim()}). ${fix}` };
    }
  }
}

function duration(ms: number): string {
  return ms % 60_000 ? `${ms / 1000}s` : `${ms / 60_000}m`;
}
