import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pinned } from "../../agents/session.ts";
import { bytesOf, cacheable, cacheKeyOf } from "../../support/model/cache.ts";
import type { Request } from "../../support/model/script.ts";
import { startModel } from "../../support/model/server.ts";
import { table, targets } from "../figures.ts";
import { PROJECT, Scratch } from "../scratch.ts";

const STORIES = ["US-1", "US-2"];
const GIVE_UP = `echo '{"status":"blocked","summary":"Measured."}' >"$RALPH_RESULT"`;

/** How a loop without Ralph starts each CLI. */
const CLIS = {
  claude: { title: "Claude Code", args: "--print" },
  codex: { title: "Codex", args: "exec --dangerously-bypass-approvals-and-sandbox" },
  // Without a model it first asks which one to use.
  gemini: { title: "Gemini CLI", model: "gemini-3-pro-preview", args: "--approval-mode yolo --skip-trust" },
};

function prose(subject: string, bytes: number): string {
  return `${subject} keeps its state in one module and is tested through it. `.repeat(bytes).slice(0, bytes);
}

function repository(agent: object): Record<string, string> {
  const userStories = STORIES.map((id) => ({
    id,
    title: `Build ${id}`,
    description: prose(id, 420),
    acceptanceCriteria: [`${id} works`],
    dependsOn: [],
    passes: false,
  }));
  return {
    "prd.json": JSON.stringify({ project: "Shop", description: prose("The shop", 1000), userStories }),
    ".github/ralph.yml": JSON.stringify({ agent, parallel: 2, isolation: false, gates: { test: "true" } }),
  };
}

/** The first requests of two stories, from a whole `ralph run` and from the plain CLI in two clones. */
export async function firstRequests(name: string) {
  const { model: named, args } = CLIS[name];
  let isPlain = false;
  const waiting: (() => void)[] = [];
  const model = await startModel(async ({ turn }) => {
    if (isPlain || turn > 0) return { text: "Done." };
    // Neither story may end first, or the other could get its seat.
    await new Promise<void>((go) => waiting.push(go) >= STORIES.length && waiting.map((each) => each()));
    return { shell: GIVE_UP };
  });
  const opening = () => model.requests.splice(0).filter(({ turn }) => turn === 0);
  return Scratch.with(repository({ name, model: named, path: pinned(name) }), async (scratch) => {
    Object.assign(scratch.env, model.env, {
      CODEX_API_KEY: model.key,
      OPENAI_BASE_URL: `${model.url}/v1`,
      GEMINI_API_KEY: model.key,
      GOOGLE_GEMINI_BASE_URL: model.url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    });
    const cli = join(PROJECT, "dist/ralph.js");
    const { stderr } = await scratch.run(process.execPath, [cli, "run", "prd.json"]);
    const ralph = opening();
    if (ralph.length !== STORIES.length) throw new Error(`${name} began ${ralph.length} sessions.\n${stderr}`);
    const prompts: string[] = [];
    for (const id of STORIES) prompts.push((await scratch.must(process.execPath, [cli, "prompt", id])).stdout);

    isPlain = true;
    const provider = `name = "Own"\nbase_url = "${model.url}/v1"\nenv_key = "CODEX_API_KEY"`;
    scratch.write(
      ".codex/config.toml",
      `model_provider = "own"\nanalytics.enabled = false\n[model_providers.own]\n${provider}`,
    );
    scratch.write(
      ".gemini/settings.json",
      '{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}',
    );
    for (const [at, id] of STORIES.entries()) {
      await scratch.git("clone", "--quiet", ".", `../${id}`);
      const script = `cd ../${id} && "$0" ${args} ${named ? `--model ${named}` : ""} <"$1"`;
      await scratch.must("sh", ["-c", script, pinned(name), scratch.write(`${id}.md`, prompts[at])]);
    }
    return { ralph, plain: opening(), prompts };
  }).finally(model.close);
}

const kB = (bytes: number) => `${(bytes / 1000).toFixed(1)} kB`;

function row(title: string, [one, other]: Request[]): string[] {
  const [sent, shared] = [bytesOf(one), Buffer.byteLength(cacheable(one, other))];
  const key = cacheKeyOf(one) && (cacheKeyOf(one) === cacheKeyOf(other) ? "shared" : "one for each session");
  return [title, kB(sent), `${Math.round((100 * shared) / sent)}%`, kB(sent - shared), key ?? ""];
}

async function figures(): Promise<string> {
  const rows: string[][] = [];
  let claude = 0;
  for (const [name, { title }] of Object.entries(CLIS)) {
    const { plain, ralph } = await firstRequests(name);
    rows.push(row(`${title}, plain`, plain), row(`${title}, under Ralph`, ralph));
    if (name === "claude") claude = Math.max(...ralph.map(bytesOf));
  }
  return [
    table(["First request", "Sent", "Cacheable", "The rest", "Cache key"], rows),
    targets([{ name: "Claude Code's first request", value: claude, show: kB, atMost: 28_000 }]),
  ].join("\n\n");
}

const SELF = fileURLToPath(import.meta.url);

/** The CLIs run where they can reach nothing but the scripted model. */
export function requests(): string {
  if (!existsSync(pinned("claude"))) return "Not measured: run `.ci/install-tools` first.";
  return execFileSync(join(PROJECT, ".ci/offline"), ["tsx", SELF], { encoding: "utf8" }).trimEnd();
}

if (process.argv[1] === SELF) console.log(await figures());
