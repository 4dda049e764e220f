import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import type { AgentConfig } from "../config/agent.ts";
import type { Env, Exit, Seat } from "../sandbox/sandbox.ts";
import type { Adapter, Api, Setup } from "./adapter.ts";
import type { Ending, Session, Usage } from "./agent.ts";
import { errand, setAside } from "./errands.ts";
import type { Fault, Identity } from "./faults.ts";
import { nodeProblem } from "./install.ts";
import { openKeyProxy, proxyProblem } from "./key-proxy.ts";
import { meter, readFault } from "./meter.ts";
import { usageOf } from "./prices.ts";
import { GOOGLE_KEY_FILE } from "./providers.ts";
import { Watcher } from "./watcher.ts";

/** Some CLIs wait in silence for as long as the API asks. Beyond this, the run does the waiting. */
const LONGEST_WAIT_MS = 60_000;

/** An agent, ready for sessions. */
interface Rig {
  adapter: Adapter;
  config: AgentConfig;
  own: Env;
  home?: string;
  /** Present when its calls go through the key proxy. */
  api?: Api;
  identity: Identity;
}

/** One session of any CLI. */
export async function drive(rig: Rig, seat: Seat, session: Session): Promise<{ ending: Ending; usage: Usage }> {
  const { adapter, config, own, home, api } = rig;
  const problem = api && proxyProblem(api, own);
  if (problem) return { ending: { as: "unusable", detail: problem }, usage: {} };
  const early = new AbortController();
  let wasNotional = false;
  async function usage(): Promise<Usage> {
    // A subscription can run into paid use, and then the earlier word must be taken back.
    wasNotional ||= watcher.notional;
    return { ...(await usageOf(watcher.charges, config)), ...(wasNotional && { notional: watcher.notional }) };
  }
  const inTurn = pLimit(1);
  const spent = () => void inTurn(() => usage().then(session.onUsage));
  const watcher = new Watcher({ progress: session.onProgress, spent, stop: (why) => early.abort(why) }, rig.identity);

  /** How the latest call through the proxy failed. */
  let refusal: Fault | undefined;
  function observe(answer: IncomingMessage) {
    refusal = undefined;
    if ((answer.statusCode ?? 0) >= 400) {
      readFault(answer, (fault) => {
        refusal = fault;
        const isLong = (fault.resetAt ?? 0) - Date.now() > LONGEST_WAIT_MS;
        if (isLong || fault.status === 401 || fault.cause === "empty") watcher.stop(fault);
      });
    } else if (adapter.isMetered) meter(answer, (charge) => watcher.charge(charge, answer));
  }

  const proxy = api && (await openKeyProxy(api, own, observe));
  const setup = { config, seat, home, env: { ...own, ...proxy?.env }, prompt: session.prompt };
  const signal = AbortSignal.any([session.signal, early.signal]);
  const used: Usage = {};
  const ran = await run(adapter, setup, { ...session, signal }, watcher, used)
    .catch((error: Error): Ending => ({ as: "failed", detail: error.message }))
    .finally(proxy?.close);
  const total = await inTurn(usage);
  const ending: Ending = early.signal.reason ?? ran;
  // A status says more than a CLI's silence, or than its summary of an error.
  const better = refusal && ["failed", "idle", "timeout"].includes(ending.as) ? watcher.explain(refusal) : ending;
  return { ending: better.as === "failed" ? ending : better, usage: { ...total, ...used } };
}

async function run(adapter: Adapter, setup: Setup, session: Session, watcher: Watcher, used: Usage): Promise<Ending> {
  const { config, seat } = setup;
  const tooOld = await nodeProblem(config, adapter, async () => (await errand(seat, "node --version")).output);
  const invocation = tooOld ? { error: tooOld } : adapter.launch(setup);
  if ("error" in invocation) return { as: "unusable", detail: invocation.error };
  const { files = {}, overlay = {}, report, env, ...launch } = invocation;
  for (const [name, text] of Object.entries(files)) handOver(seat, name, text);
  const keyFile = setup.env[GOOGLE_KEY_FILE];
  const copies = keyFile && { [GOOGLE_KEY_FILE]: handOver(seat, "google-key.json", readFileSync(keyFile, "utf8")) };
  const restore = await setAside(seat, adapter.distrusted ?? [], overlay);
  if ("error" in restore) return { as: "failed", detail: restore.error };

  const read = adapter.follow(watcher, setup);
  const exit = await seat.run({
    command: config.path ?? adapter.program,
    stdin: session.prompt,
    ...launch,
    env: { ...env, ...setup.env, ...copies, ...session.env },
    timeoutMs: session.timeoutMs,
    idleMs: session.idleMs,
    signal: session.signal,
    onLine: (line, stream) => (stream === "stdout" ? read(line) : watcher.say(line)),
  });
  watcher.say("");
  if (exit.peakBytes) Object.assign(used, { cpuMs: exit.cpuMs, peakBytes: exit.peakBytes });
  const ending = interruption(exit, session, adapter) ?? adapter.ending?.(exit, watcher) ?? watcher.ending(exit);
  if (report) read((await errand(seat, 'test -f "$1" && head -c 60000 "$1"', [report])).output);
  await restore();
  return ending;
}

function handOver(seat: Seat, name: string, text: string): string {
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
