// A harness for tests to kill: it runs one script in one seat.
import { openIsolatedSandbox } from "../../src/sandbox/isolated.ts";
import { openSandbox } from "../../src/sandbox/open.ts";

const [kind, root, script] = process.argv.slice(2);
const env = { PATH: process.env.PATH };
const open = kind === "plain" ? openSandbox : openIsolatedSandbox;
const network = kind === "filtered" ? { hosts: [], env: {} } : undefined;
const sandbox = await open({ root, env, gateEnv: env, freshHome: true, readable: [], hidden: [], network });
await (await sandbox.seat("agent", 0)).run({ command: "sh", args: ["-c", script] });
