import { quote } from "shell-quote";
import { expect, onTestFinished, test } from "vitest";
import { standings } from "../support/claims.ts";
import { inTurn } from "../support/model/script.ts";
import { startModel } from "../support/model/server.ts";
import { project } from "../support/project.ts";
import { REAL_CLIS } from "./real-clis.ts";
import { pinned } from "./session.ts";

const claude = REAL_CLIS.find(({ config }) => config.name === "claude");
const WRITE = "echo A > A.txt";

function result(fields) {
  return `printf %s ${quote([JSON.stringify({ status: "done", ...fields })])} > "$RALPH_RESULT"`;
}

async function withClaude(script, config = {}) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const p = project({
    config: { agent: { ...claude.config, path: pinned("claude") }, limits: { attempts: 1 }, ...config },
  });
  Object.assign(p.env, claude.env(model.url), { [claude.key]: model.key });
  return { ...p, model, conversations: () => model.requests.filter(({ turn }) => turn === 0).length };
}

test("a session that ends in a question and no result is asked for one, and then fails with its words", async () => {
  const p = await withClaude(inTurn({ shell: WRITE }, { text: "I could not finish: which rules apply?" }));
  const { code, statuses } = await p.run();
  expect({ code, statuses }).toEqual({ code: 1, statuses: { A: "blocked" } });
  expect(p.model.requests.at(-1).said).toContain("The session wrote no result file.");
  expect((await p.ralph("status")).stdout).toContain("which rules apply?");
});

test("a missing result is written in the same conversation, whose turns all count in the cost", async () => {
  const p = await withClaude(inTurn({ shell: WRITE }, { text: "Finished." }, { shell: result({}) }));
  const { json } = await p.run();
  expect(json.stories).toMatchObject([{ status: "done", attempts: 1 }]);
  expect(p.conversations()).toBe(1);
  expect(json.cost.tokens).toEqual(p.model.tokens);
});

test("the prompt gives the result's literal path", async () => {
  const p = await withClaude(({ turn, prompt }) =>
    turn > 0
      ? { text: "Done." }
      : { shell: `${WRITE}; echo '{"status":"done"}' > ${/result file\s+`(.*)`/.exec(prompt)[1]}` },
  );
  expect((await p.run()).statuses).toEqual({ A: "done" });
  expect(p.model.requests[0].prompt).not.toContain("RALPH_RESULT");
});

test("evidence that fails on the train goes back to the conversation that gave it", async () => {
  const claim = (command) => result({ evidence: [{ criterion: 1, command }] });
  const script = inTurn(
    { shell: `${WRITE}; ${claim("test -e a.txt")}` },
    { text: "Done." },
    { shell: claim("test -e A.txt") },
  );
  const p = await withClaude(script, { limits: { attempts: 2 } });
  expect(standings((await p.run()).json)).toEqual(["proven"]);
  expect(p.conversations()).toBe(1);
});

test.each([
  ["in prose", { text: "Do not merge." }],
  ["under another key", { shell: result({ findings: [], verdict: "Do not merge" }) }],
])("a reviewer's refusal %s is no clean review", async (_, refusal) => {
  const [builder, reviewer] = [inTurn({ shell: `${WRITE}; ${result({})}` }), inTurn(refusal)];
  const p = await withClaude(
    (request) => (request.prompt.includes("You are reviewing") ? reviewer : builder)(request),
    { review: true },
  );
  const { json } = await p.run();
  expect(json).toMatchObject({
    status: "waiting",
    questions: [{ text: expect.stringContaining("review did not complete") }],
  });
});
