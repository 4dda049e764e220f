import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const RALPH = fileURLToPath(new URL("../../dist/ralph.js", import.meta.url));

/** Every scripted agent starts with these: `$N` counts this story's sessions, and `result` writes the result file. */
const PRELUDE = `
name=\${RALPH_STORY:-$RALPH_KIND}
echo "$RALPH_KIND $RALPH_STORY" >> "$NOTES/sessions"
echo >> "$NOTES/count-$name"; N=$(($(wc -l < "$NOTES/count-$name")))
cat > "$NOTES/prompt-$name-$N"
result() { printf '%s' "$1" > "$RALPH_RESULT"; }
mark() { touch "$NOTES/$1"; }
await() { until [ -e "$NOTES/$1" ]; do sleep 0.02; done; }
write() { echo "$RALPH_STORY" > "$RALPH_STORY.txt"; }
`;

/** A prd.json from ids and what each depends on. */
export function prd(graph, extra = {}) {
  const userStories = Object.entries(graph).map(([id, dependsOn]) => ({
    id,
    title: `Build ${id}`,
    description: `The whole of ${id}.`,
    acceptanceCriteria: [`${id} works`],
    passes: false,
    dependsOn,
  }));
  return JSON.stringify({ name: "Sample", userStories, ...extra }, undefined, 2);
}

/** A real repository with a shell script for an agent, and the built CLI to run in it. The plan lies outside it. */
export function project({ agent = "write", plan = prd({ A: [] }), config = {}, files = {}, launcher = [] } = {}) {
  const root = mkdtempSync(join(tmpdir(), "ralph-test-"));
  const [folder, notes] = [join(root, "project"), join(root, "notes")];
  const env = { PATH: process.env.PATH, HOME: root, NOTES: notes, TMPDIR: root, GIT_CONFIG_NOSYSTEM: "1" };
  const children = [];
  onTestFinished(() => {
    for (const child of children) child.kill("SIGKILL");
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const git = (...args) => execFileSync("git", args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  function write(contents, under = folder) {
    for (const [path, text] of Object.entries(contents)) {
      mkdirSync(dirname(join(under, path)), { recursive: true });
      writeFileSync(join(under, path), text);
    }
  }
  function commit(contents, message = "Change by a person") {
    write(contents);
    git("add", "--all");
    git("commit", "--quiet", "-m", message);
  }
  function start(...args) {
    const [program, ...words] = [...launcher, process.execPath, RALPH, ...args];
    const child = spawn(program, words, { cwd: folder, env });
    children.push(child);
    const output = { stdout: "", stderr: "" };
    for (const name of Object.keys(output)) child[name].on("data", (chunk) => (output[name] += chunk));
    const ended = new Promise((resolve) => child.on("close", resolve)).then((code) => {
      const json = args.includes("--json") && output.stdout ? JSON.parse(output.stdout) : undefined;
      const statuses = Object.fromEntries(json?.stories?.map(({ id, status }) => [id, status]) ?? []);
      return { code, ...output, json, statuses };
    });
    return { child, ended };
  }
  const note = (name) => (existsSync(join(notes, name)) ? readFileSync(join(notes, name), "utf8") : undefined);
  const settings = {
    agent: { command: `sh ${root}/agent.sh` },
    gates: { test: "! ls broken* 2>/dev/null" },
    review: false,
    parallel: 4,
    ...config,
  };
  const planPath = join(root, "plan");
  write({ "agent.sh": PRELUDE + agent, plan, "notes/sessions": "" }, root);
  write({ ".gitconfig": "[user]\nname = Maintainer\nemail = maintainer@example.com\n" }, root);
  mkdirSync(folder);
  git("init", "--quiet", "--initial-branch=main");
  commit({ ".github/ralph.yml": stringify(settings), ...files }, "Start");
  const ralph = (...args) => start(...args).ended;
  return {
    folder,
    env,
    git,
    write,
    commit,
    start,
    ralph,
    note,
    planPath,
    run: (...args) => ralph("run", planPath, "--json", ...args),
    mark: (name) => write({ [name]: "" }, notes),
    sessions: () =>
      note("sessions")
        .trimEnd()
        .split("\n")
        .filter(Boolean)
        .map((line) => line.trim()),
    subjects: (branch) => git("log", "--reverse", "--format=%s", `main..${branch}`).split("\n"),
    files: (branch) => git("diff", "--name-only", "main", branch).split("\n"),
    async until(isSo) {
      while (!(await isSo())) await sleep(30);
    },
  };
}
