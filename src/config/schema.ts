import * as z from "zod";
import { agent, agentName, escalation, model } from "./agents.ts";
import { readDollars } from "./dollars.ts";
import { workflowKeys } from "./hats.ts";
import { listPresets } from "./presets.ts";
import {
  choice,
  count,
  duration,
  isMapping,
  key,
  list,
  mapping,
  matching,
  named,
  onOrOff,
  readSwitch,
  scalar,
  shellCommand,
  variable,
} from "./values.ts";

const preset = choice(listPresets().map(({ name }) => name));
const parallel = count(1, 64);
const dollars = scalar("an amount of dollars above 0, such as 12.50", readDollars).meta({ type: ["number", "string"] });
const commandOrNone = scalar("a shell command (join several with &&) or false", (text) =>
  isNone(text) ? "" : text,
).meta({ type: ["string", "boolean"] });
const glob = matching("a glob, such as src/**", /^\P{Cc}{1,500}$/u);
const HOST = /^(?:\*\.)?[\w-]+(?:\.[\w-]+)*(?::(\d{1,5}))?$/;
const network = list(
  scalar('"open", or a host such as example.com, *.example.com or db.example.com:5432', (text) => {
    const [host, port = 0] = HOST.exec(text.toLowerCase()) ?? [];
    // `false` could mean no filter or no network, and is no host.
    return Number(port) < 2 ** 16 && readSwitch(text) === undefined ? host : undefined;
  }).meta({ type: "string" }),
).transform((hosts) => (hosts.join() === "open" ? ("open" as const) : hosts));
const BRANCH = /^(?!-|.*\.\.)[^\s\p{Cc}~^:?*[\\]+$/u;

const branchPattern = scalar(
  "a branch's name with {issue}, {slug} or {run} in it, such as ralph/{issue}-{slug}",
  (text) => (BRANCH.test(text) && !/[{}]/.test(text.replace(/\{(issue|slug|run)\}/g, "")) ? text : undefined),
).meta({ type: "string" });

const gate = z
  .preprocess(
    (input) => (isMapping(input) ? input : { run: input }),
    mapping(
      {
        run: shellCommand.meta({ description: "The shell command, which must exit 0", absent: "required" }),
        exclusive: key(onOrOff, "Never run it in two checkouts at once, or while an agent holds its port", "`false`"),
        paths: key(
          list(glob),
          "Globs. It is skipped while nothing that they match has changed since it last passed",
          "everything",
        ),
        final: key(onOrOff, "Run it only on the base and before the pull request is marked ready", "`false`"),
        junit: key(glob, "A glob for the JUnit reports that it writes"),
      },
      "{run: npm test}",
    ).meta({ title: "Gate" }),
  )
  .meta({ or: { type: ["string", "boolean"] } })
  .transform((given) => ({ exclusive: false, ...given }));

const gates = z
  .preprocess(
    (input) => (typeof input === "string" && isNone(input) ? {} : input),
    named("gate", /^\P{Cc}{1,60}$/u, "1 to 60 characters", gate, "{test: npm test}"),
  )
  .meta({ or: { enum: [false, "none"] } });

const agents = mapping(
  {
    implement: key(agent, "Builds a story", "the main agent"),
    repair: key(agent, "Mends a story that failed the gates", "the main agent"),
    resolve: key(agent, "Resolves conflicts", "the main agent"),
    link: key(agent, "Works out which stories depend on which", "the main agent"),
    plan: key(agent, "Turns a goal into stories, or builds a small one", "the main agent"),
    review: key(agent, "Does the closing review", "the main agent"),
  },
  "{link: {model: haiku}}",
).meta({ title: "Kinds of attempt" });

const limits = mapping(
  {
    attempts: key(count(1, 100), "Failed attempts on a story before it is blocked", "`3`"),
    resolves: key(count(0, 100), "Attempts to resolve a story's conflicts", "`3`"),
    reviews: key(count(0, 100), "Rounds of closing review whose findings are fixed without asking", "`2`"),
    ciRepairs: key(count(0, 100), "Repairs after the repository's own CI fails", "`2`"),
    session: key(duration, "One agent session", "`45m`"),
    idle: key(duration, "An agent's time without output, tool calls or model traffic", "`10m`"),
    setup: key(duration, "The setup command", "`15m`"),
    gate: key(duration, "One gate", "`20m`"),
    usd: key(dollars, "Dollars per run", "`50`"),
    storyUsd: key(dollars, "Dollars per story"),
    dailyUsd: key(dollars, "Dollars per day, for all of the repository's runs"),
    sessions: key(count(1, 100_000), "Agent sessions in the whole run", "grows with the plan"),
    time: key(duration, "Workers' time in the whole run, summed", "`24h`"),
    tasks: key(count(0, 1000), "Stories that agents may add", "`10`"),
    activations: key(count(1, 1000), "Hats' turns on one story", "`20`"),
  },
  "{attempts: 2, usd: 10}",
).meta({ title: "Limits" });

function isNone(text: string): boolean {
  return text === "" || text.toLowerCase() === "none" || readSwitch(text) === false;
}

export const configSchema = mapping(
  {
    agent: key(agent, "A name, or the keys under [Agent](#agent)", "`claude`"),
    agents: key(agents, "Another agent for some [kinds of attempt](#kinds-of-attempt)"),
    fallback: key(list(agent), "Agents that take over, in order, during a long rate limit"),
    escalate: key(escalation, "The agent for a story that keeps failing; see [Escalation](#escalation)"),
    setup: key(commandOrNone, "Shell command that prepares a checkout; `false` for none", "detected"),
    gates: key(gates, "Names, each with a shell command or the keys under [Gate](#gate); `{}` for none", "detected"),
    parallel: key(parallel, "Slots per worker", "by memory"),
    workers: key(count(1, 20), "Jobs that share a run", "`1`"),
    approval: key(
      choice(["written", "always", "never"]),
      "When a plan waits for `/ralph approve`: `written` (plans of several stories that Ralph wrote), `always` or `never`",
      "`written`",
    ),
    review: key(onOrOff, "Review the whole diff at the end", "`true`"),
    refactor: key(onOrOff, "Add a refactoring pass after the review", "`false`"),
    limits: key(limits, "Attempts, time and money", "see [Limits](#limits)"),
    base: key(matching("a branch's name", BRANCH), "The branch to start from and merge into", "the default branch"),
    env: key(
      list(variable),
      "Names of the variables that setup, gates and agents get. `GITHUB_TOKEN`, `GH_TOKEN` and `ACTIONS_*` are refused",
    ),
    sync: key(duration, "Time between a worker's background pushes", "`12s`"),
    deadline: key(duration, "Time until an unanswered question takes its recommendation"),
    group: key(onOrOff, "Group tiny tasks into one story per phase", "`false`"),
    reviewers: key(list(matching("an account's name", /^\w[\w-]*(\[bot\])?$/)), "Bots whose reviews count"),
    isolation: key(
      onOrOff,
      "`false` runs agents with the runner's rights, or yours",
      "`true`, but locally not for a `command` agent",
    ),
    guardrails: key(
      list(matching('a rule in words; put one that contains ": " in quotes', /\S/)),
      "Rules that the agents' prompts repeat",
    ),
    memory: key(onOrOff, "Pass what agents learn on to later sessions", "`true`"),
    learn: key(onOrOff, "Fold lasting learnings into `AGENTS.md` at the end", "`false`"),
    protect: key(list(glob), "Globs whose changes wait for a person, besides `.github/` and `CODEOWNERS`"),
    ci: key(
      choice(["ask", "allow"]),
      "`ask` before the first push that would start workflows with secrets or write permissions, or `allow` it",
      "`ask`",
    ),
    prepare: key(commandOrNone, "Shell command that runs once with the runner's rights, before isolation"),
    credentials: key(
      list(variable),
      "Names of the job's variables that only the fetching of dependencies gets. The same names are refused as in `env`",
    ),
    docker: key(onOrOff, "Let gates reach Docker's socket, which amounts to root on the runner", "`false`"),
    network: key(network, "Further hosts that an isolated seat may reach, or `open` for no filter"),
    format: key(
      commandOrNone,
      "Shell command that formats a story's work before the gates; `false` for none",
      "detected",
    ),
    signoff: key(onOrOff, "Add `Signed-off-by` to commits", "`false`"),
    branch: key(
      branchPattern,
      "The feature branch's name, with `{issue}`, `{slug}` and `{run}` filled in",
      "ralph/{issue}-{slug}",
    ),
    landEvery: key(duration, "The least time between pushes to the feature branch"),
    preset: key(preset, "A ready-made set of [hats](hats.md#presets)"),
    ...workflowKeys,
  },
  '"agent: claude"',
).meta({ title: "Keys" });

export const overridesSchema = z.object({
  agent: agentName.optional(),
  model: model.optional(),
  parallel: parallel.optional(),
  preset: preset.optional(),
  limits: limits.optional(),
});
