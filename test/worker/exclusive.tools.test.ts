import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

/** Serves its checkout's answer until the file that it is given exists. */
const SERVER = `
const fs = require("node:fs");
const [port, up, stop] = process.argv.slice(2);
const listen = () => server.listen(Number(port), "127.0.0.1");
const server = require("node:net").createServer((socket) => socket.end(fs.readFileSync("answer")));
server.on("listening", () => fs.writeFileSync(up, "")).on("error", () => setTimeout(listen, 20));
setInterval(() => fs.existsSync(stop) && process.exit(), 20);
listen();`;

/** Like many a test runner, it uses the server that is there already, unless it is told to be strict. */
const CHECK = `
const fs = require("node:fs"), net = require("node:net");
const [port, strict] = process.argv.slice(2);
const ask = () => net.connect(Number(port), "127.0.0.1").on("data", (text) => process.exit(/bad/.test(text) ? 1 : 0));
net.createServer((socket) => socket.end(fs.readFileSync("answer")))
  .on("error", () => (strict ? process.exit(1) : ask()))
  .listen(Number(port), "127.0.0.1", ask);`;

const files = { "server.cjs": SERVER, "check.cjs": CHECK, answer: "good\n" };
// Below the seats' own ranges, and apart from other runs of this file.
const PORT = 10_000 + (process.pid % 9000);
const serve = (port) => `node server.cjs ${port} "$NOTES/up" "$NOTES/stop"`;

/** Lets B's server go once Ralph has either judged A or said that it waits. */
async function runBesideServer(p) {
  const { child, ended } = p.start("run", p.planPath, "--json");
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  await p.until(() => p.note("judged") !== undefined || (p.note("up") !== undefined && log.includes(`port ${PORT}`)));
  p.mark("stop");
  return ended;
}

describe("an exclusive gate, while another story's agent holds its port", () => {
  const gate = (options = "") => ({
    run: `node check.cjs ${PORT} ${options}; code=$?; [ ! -e A.txt ] || touch "$NOTES/judged"; exit $code`,
    exclusive: true,
  });
  const scene = (a, e2e) =>
    project({
      plan: prd({ A: [], B: [] }),
      agent: `write; if [ $RALPH_STORY = B ]; then ${serve(PORT)}; else await up; ${a}; fi`,
      config: { gates: { e2e }, limits: { attempts: 1 } },
      files,
    });

  test("does not pass against that agent's server", async () => {
    const { statuses } = await runBesideServer(scene("echo bad > answer", gate()));
    expect(statuses).toEqual({ A: "blocked", B: "done" });
  });

  test("does not blame an honest story", async () => {
    const run = `node check.cjs ${PORT} strict || { [ ! -e A.txt ] || touch "$NOTES/judged"; false; }`;
    const p = scene("true", { ...gate(), run });
    const { statuses } = await runBesideServer(p);
    expect(statuses).toEqual({ A: "done", B: "done" });
    expect(p.note("judged")).toBeUndefined();
  });

  test("does not count a run during which the server came up", async () => {
    const p = project({
      plan: prd({ A: [], B: [] }),
      agent: `write; if [ $RALPH_STORY = B ]; then await begun; ${serve(PORT)}; else echo bad > answer; fi`,
      config: {
        gates: {
          e2e: {
            run: `[ ! -e A.txt ] || { touch "$NOTES/begun"; until [ -e "$NOTES/up" ]; do sleep 0.02; done; }; node check.cjs ${PORT}`,
            exclusive: true,
          },
        },
        limits: { attempts: 1 },
      },
      files,
    });
    expect((await runBesideServer(p)).statuses).toEqual({ A: "blocked", B: "done" });
  });
});

test.each(["$PORT", "0"])("an exclusive gate does not wait for an agent that listens on port %s", async (port) => {
  const p = project({
    plan: prd({ A: [], B: [] }),
    agent: `write; if [ $RALPH_STORY = B ]; then ${serve(port)}; else await up; fi`,
    config: { gates: { e2e: { run: '[ ! -e A.txt ] || touch "$NOTES/stop"', exclusive: true } } },
    files,
  });
  expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
});
