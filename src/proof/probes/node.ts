import { LONGEST_MESSAGE } from "../runners/runner.ts";
import { AVA } from "./ava.ts";
import { JEST } from "./jest.ts";
import { MOCHA } from "./mocha.ts";
import { NODE_TEST } from "./node-test.ts";
import { PLAIN_SCRIPT } from "./plain-script.ts";
import { VITEST } from "./vitest.ts";

/**
 * Loaded into every Node process that a command starts. In one that turns out to be a test runner it records the
 * tests, and takes all probes out of the environment, so that neither the tests nor what they start meet any.
 */
export const NODE_PROBE = String.raw`"use strict";
const fs = require("fs");
const path = require("path");
const Module = require("module");
const { env } = process;
const shims = path.join(__dirname, "bin");

function safely(act) {
  try {
    return act();
  } catch {}
}

function record(entry) {
  const message = entry.message && String(entry.message).slice(0, ${LONGEST_MESSAGE});
  safely(() => fs.appendFileSync(path.join(__dirname, "entries"), JSON.stringify({ ...entry, message }) + "\n"));
}

function withdraw() {
  const without = (list) => list.split(":").filter((each) => !each.startsWith(__dirname)).join(":");
  const option = (text) => text.replace(/ ?--require[ =]("[^"]*"|\S+)/g, (all) => (all.includes(__dirname) ? "" : all));
  for (const [name, clean] of [["PATH", without], ["PYTHONPATH", without], ["NODE_OPTIONS", option]]) {
    const rest = clean(env[name] || "");
    if (rest) env[name] = rest;
    else delete env[name];
  }
}

function runnerStarted() {
  withdraw();
  record({ kind: "started" });
}

${NODE_TEST}
${VITEST}
${JEST}
${MOCHA}
${AVA}
${PLAIN_SCRIPT}

safely(() => {
  if (!require("worker_threads").isMainThread) return;
  // Node 24 hands the probe to each test file as an argument. The runner above it tells of its tests.
  if (env.NODE_TEST_CONTEXT) {
    const at = process.execArgv.findIndex((each) => each.includes(__filename));
    if (at >= 0) process.execArgv[at] === __filename ? process.execArgv.splice(at - 1, 2) : process.execArgv.splice(at, 1);
    return withdraw();
  }
  const isEval = process.execArgv.some((each) => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(each));
  const main = (!isEval && safely(() => require.resolve(path.resolve(process.argv[1])))) || "";
  if (main.includes("/node_modules/mocha/")) return watchMocha(main);
  if (main.includes("/node_modules/ava/")) return watchAva(main);
  if (/\/node_modules\/(tap|tape|jasmine|uvu|karma|cypress|playwright|@playwright\/test)\//.test(main))
    return withdraw();
  if (/\/vitest\/vitest\.mjs$/.test(main)) return watchVitest();
  if (env.PATH && !env.PATH.startsWith(shims)) env.PATH = shims + ":" + env.PATH;
  watchNodeTest();
  if (process.execArgv.includes("--test")) return runnerStarted();
  watchJest();
  watchPlainScript(main, isEval);
});
`;
