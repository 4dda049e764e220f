import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { project, RALPH } from "../support/project.ts";

/** util-linux's `script` gives the CLI a real terminal. */
function inTerminal(p, source = p.planPath) {
  const child = spawn(
    "script",
    ["-qec", `stty cols 100 rows 40; ${process.execPath} ${RALPH} run ${source}`, "/dev/null"],
    {
      cwd: p.folder,
      env: { ...p.env, TERM: "xterm" },
    },
  );
  const terminal = {
    screen: "",
    type: (keys) => child.stdin.write(keys),
    exit: once(child, "close").then(([code]) => code),
  };
  child.stdout.on("data", (chunk) => (terminal.screen += chunk));
  return terminal;
}

const ASKS = `if [ $N = 1 ]; then result '{"status":"decision","question":"Which store?","options":["SQLite","Postgres"]}'; else await go; write; fi`;

test("a terminal shows the slots live and takes an answer in place", async () => {
  const p = project({ agent: ASKS });
  const terminal = inTerminal(p);
  await p.until(() => terminal.screen.includes("Answer Q1"));
  expect(terminal.screen).toContain("2. Postgres");
  terminal.type("2\r");
  await p.until(() => p.note("prompt-A-2") && /slot 1 +implement .* A Build A/.test(terminal.screen));
  p.mark("go");
  expect(await terminal.exit).toBe(0);
  expect(p.note("prompt-A-2")).toContain("Answer: Postgres");
});

test("a terminal shows a proposed plan whole, and lends itself to an editor", async () => {
  const stories = ["A", "B"].map((id) => ({ id, title: `Build ${id}`, criteria: [`${id} is quick`] }));
  const p = project({
    agent: `case $RALPH_KIND in plan) result '${JSON.stringify({ plan: { stories } })}';; *) write;; esac`,
  });
  p.write({ editor: `printf 'Word? '; read word; sed -i "s/B is quick/B is $word/" "$1"` }, p.env.HOME);
  p.env.EDITOR = `sh ${p.env.HOME}/editor`;
  const terminal = inTerminal(p, "Build two things");
  await p.until(() => terminal.screen.includes("Type yes"));
  expect(terminal.screen).toContain("- B is quick");
  terminal.type("edit\r");
  await p.until(() => terminal.screen.includes("Word?"));
  terminal.type("small\r");
  await p.until(() => terminal.screen.includes("- B is small"));
  terminal.type("yes\r");
  expect(await terminal.exit).toBe(0);
  expect(p.note("prompt-B-1")).toContain("1. B is small");
});

test.each([
  ["Ctrl-D", "\x04", 3],
  ["Ctrl-C", "\x03", 130],
])("%s leaves the question for later", async (_, key, code) => {
  const p = project({ agent: ASKS });
  const terminal = inTerminal(p);
  await p.until(() => terminal.screen.includes("Answer Q1"));
  terminal.type(key);
  expect(await terminal.exit).toBe(code);
  expect((await p.ralph("status", "--json")).json.questions).toHaveLength(1);
});
