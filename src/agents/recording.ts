import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { AgentConfig } from "../config/agent.ts";
import type { Seat } from "../sandbox/sandbox.ts";
import { lineHider, redact } from "../secrets/redact.ts";
import type { Agent, Ran, Session } from "./agent.ts";
import { isModel } from "./choose.ts";
import { errand } from "./errands.ts";
import { parseJson } from "./watcher.ts";

/** What an agent leaves for the harness beside its checkout. */
const NOTES = ["result.json", "notebook.jsonl"];
const PATCH = "session.patch";
const MOST_LINES = 10_000;
/** How long a session waits for one that ended before it, which fewer slots may never start meanwhile. */
const PATIENCE_MS = 5000;

/** The commit that the attempt began on, though an earlier session of it may have committed. Each has a new `.git`. */
const START = `
file=$(git rev-parse --git-dir)/ralph-start
[ -f "$file" ] || git rev-parse HEAD >"$file"
cat "$file"`;
const OWN_INDEX = `
export GIT_INDEX_FILE="$1/session.index"
git read-tree "$2"
git add --all`;
const TAKE = `${OWN_INDEX}
git diff-index --cached --binary "$2" >"$1/${PATCH}"`;
/** The patch holds the story's whole change, so it also replaces earlier work and conflict markers. */
const PLAY = `${OWN_INDEX}
tree=$(
  export GIT_INDEX_FILE="$1/patched.index"
  git read-tree "$2" && { [ ! -s "$1/${PATCH}" ] || git apply --cached --whitespace=nowarn "$1/${PATCH}"; } && git write-tree
)
git read-tree --reset -u "$tree"`;

const tokens = z.object({ input: z.number(), cached: z.number(), output: z.number() });
const Take = z.object({
  startedAt: z.number(),
  endedAt: z.number(),
  ending: z.union([
    z.object({ as: z.literal("finished") }),
    z.object({ as: z.literal(["failed", "timeout", "idle", "overflow", "unresumable"]), detail: z.string() }),
  ]),
  usage: z.object({ usd: z.number().optional(), tokens: tokens.optional() }),
  // A recording that does not say was made when no session owed a result.
  isModel: z.boolean().default(false),
  isResumable: z.boolean().default(false),
  lastWords: z.string().optional(),
  notes: z.record(z.string(), z.string()),
  transcript: z.array(z.string()),
});

function stem(folder: string, name: string): string {
  return join(folder, encodeURIComponent(name));
}

function isPlainFile(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

/** Writes what each of the agent's sessions said and did to `folder`. */
export function recording(agent: Agent, folder: string): Agent {
  return {
    isModel: agent.isModel,
    async run(seat, session) {
      const { output: start } = await errand(seat, START);
      const transcript: string[] = [];
      const hideLine = lineHider([]);
      const startedAt = Date.now();
      const ran = await agent.run(seat, {
        ...session,
        onProgress(line) {
          if (transcript.length < MOST_LINES) transcript.push(hideLine(line));
          session.onProgress(line);
        },
      });
      // A session that was cut short is made again under the same name, and that one holds its work.
      if (!Take.shape.ending.safeParse(ran.ending).success) return ran;
      const { conversation, ...told } = ran;
      const take = { startedAt, ...told, isModel: agent.isModel, isResumable: conversation !== undefined, transcript };
      try {
        await save(stem(folder, session.name), seat, session, start, take);
      } catch (error) {
        session.onProgress(`This session could not be recorded: ${(error as Error).message}`);
      }
      return ran;
    },
  };
}

async function save(path: string, seat: Seat, { prompt, hide }: Session, start: string, take: object): Promise<void> {
  const { ok, output } = await errand(seat, TAKE, [seat.exchange, start]);
  if (!ok) throw new Error(output);
  const left = NOTES.filter((name) => isPlainFile(join(seat.exchange, name)));
  const notes = Object.fromEntries(left.map((name) => [name, readFileSync(join(seat.exchange, name), "utf8")]));
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(`${path}.prompt.md`, redact(hide(prompt)));
  // As latin1, so that files in any encoding keep their bytes.
  writeFileSync(`${path}.patch`, hide(readFileSync(join(seat.exchange, PATCH), "latin1")), "latin1");
  const hidden = (_: string, part: unknown) => (typeof part === "string" ? hide(part) : part);
  writeFileSync(`${path}.json`, `${JSON.stringify(redact({ ...take, endedAt: Date.now(), notes }), hidden, 2)}\n`);
}

/** Agents that need no model: they do what was recorded in `folder`, and end their sessions in the same order. */
export function replaying(folder: string): ((config: AgentConfig) => Agent) | { error: string } {
  const takes = new Map<string, z.infer<typeof Take>>();
  const isFolder = existsSync(`${folder}/.`);
  for (const file of isFolder ? readdirSync(folder).filter((name) => name.endsWith(".json")) : []) {
    const take = parseJson(Take, readFileSync(join(folder, file), "utf8"));
    if (!take) return { error: `${join(folder, file)} is not a recorded session.` };
    takes.set(join(folder, file.slice(0, -".json".length)), take);
  }
  if (takes.size === 0) return { error: `${folder} holds no recording. Make one with "ralph run --record".` };
  const begun = new Map<object, Session["isHandedIn"]>();
  const latestOfStory = new Map<string | undefined, object>();

  async function run(seat: Seat, { name, env, signal, onProgress, isHandedIn }: Session): Promise<Ran> {
    const path = stem(folder, name);
    const take = takes.get(path);
    if (!take || !existsSync(`${path}.patch`)) return stray(`It has no session ${name}.`);
    // A session that another follows hands nothing in, and two stories that waited for that would wait for each other.
    const previous = latestOfStory.get(env.RALPH_STORY);
    if (previous) begun.set(previous, () => true);
    latestOfStory.set(env.RALPH_STORY, take);
    begun.set(take, isHandedIn);
    writeFileSync(join(seat.exchange, PATCH), readFileSync(`${path}.patch`));
    const { ok, output } = await errand(seat, PLAY, [seat.exchange, "HEAD"]);
    if (!ok) return stray(`The changes of ${name} do not apply.\n${output}`);
    for (const note of NOTES)
      if (note in take.notes) writeFileSync(join(seat.exchange, note), take.notes[note] ?? "");
      else rmSync(join(seat.exchange, note), { force: true });
    for (const line of take.transcript) onProgress(line);
    const before = [...takes.values()].filter(({ endedAt }) => endedAt > take.startedAt && endedAt < take.endedAt);
    const until = Date.now() + PATIENCE_MS;
    // Those must reach the train first, so that the same story meets the conflict.
    while (!before.every((other) => begun.get(other)?.() ?? Date.now() >= until) && !signal.aborted) await sleep(20);
    const conversation = take.isResumable
      ? { program: "replay", id: name, checkout: seat.workdir, files: new Map() }
      : undefined;
    return { ending: take.ending, usage: { ...take.usage, notional: true }, lastWords: take.lastWords, conversation };
  }

  // Only where both kinds of agent took part does the config have to tell them apart.
  const kinds = new Set([...takes.values()].map((take) => take.isModel));
  return (config) => ({ isModel: kinds.size > 1 ? isModel(config) : kinds.has(true), run });
}

function stray(how: string): Ran {
  const detail = `The run has left its recording: replay needs the same plan, config and base commit. ${how}`;
  return { ending: { as: "unusable", detail }, usage: {} };
}
