import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, Option } from "commander";
import {
  CONTEXT_FILE,
  type Context,
  ENTRIES_FILE,
  type Entry,
  LEARNING_KINDS,
  LONGEST_LEARNING,
  learningId,
} from "../run/notebook.ts";
import type { Learning } from "../run/run.ts";
import { BadInput } from "./output.ts";
import { checkSession } from "./tools-check.ts";

function fileOf(name: string): string {
  const result = process.env.RALPH_RESULT;
  if (!result) throw new BadInput("This command is for agents, inside a session that Ralph started.");
  return join(dirname(result), name);
}

function write(entry: Entry): void {
  appendFileSync(fileOf(ENTRIES_FILE), `${JSON.stringify(entry)}\n`);
}

/** What the run knew when the session began, and what the session has added. */
function read(): Context {
  const context: Context = JSON.parse(readFileSync(fileOf(CONTEXT_FILE), "utf8"));
  const lines = existsSync(fileOf(ENTRIES_FILE))
    ? readFileSync(fileOf(ENTRIES_FILE), "utf8").split("\n").filter(Boolean)
    : [];
  for (const entry of lines.map((line): Entry => JSON.parse(line))) {
    if ("learning" in entry) context.learnings?.push({ ...entry.learning, id: learningId(entry.learning.text) });
    if ("forget" in entry) context.learnings = context.learnings?.filter(({ id }) => id !== entry.forget);
    if ("close" in entry) for (const task of context.tasks) task.open &&= task.id !== entry.close;
    if (!("task" in entry)) continue;
    context.tasks.push({ ...entry.task, open: true });
    context.tasksLeft--;
  }
  return context;
}

function learnings(): Learning[] {
  const known = read().learnings;
  if (!known) throw new BadInput("Memory is switched off for this run.");
  return known;
}

function byId<Item extends { id: string }>(items: readonly Item[], id: string): Item {
  const item = items.find((each) => each.id.toLowerCase() === id.toLowerCase());
  if (!item) throw new BadInput(`There is no ${id}. "list" shows the ids.`);
  return item;
}

function printLearnings(items: readonly Learning[]): void {
  for (const { id, kind, tags, text } of items) console.log(`${id} [${[kind, ...tags].join(", ")}] ${text}`);
}

function printTasks(tasks: Context["tasks"]): void {
  for (const { id, open, title, blockedBy } of tasks) {
    console.log(
      `${id} ${open ? "open" : "closed"} ${title}${blockedBy.length > 0 ? ` (blocked by ${blockedBy.join(", ")})` : ""}`,
    );
  }
}

function commaList(text: string, earlier: string[]): string[] {
  return [
    ...earlier,
    ...text
      .split(",")
      .map((part) => part.trim())
      .filter(Boolean),
  ];
}

function addMemoryCommands(memory: Command): void {
  memory
    .command("add <text...>")
    .addOption(new Option("-t, --type <type>").choices(LEARNING_KINDS).default("pattern"))
    .option("--tags <tags>", "separated by commas", commaList, [])
    .action((words: string[], { type, tags }) => {
      const text = words.join(" ").trim();
      if (!text || text.length > LONGEST_LEARNING)
        throw new BadInput(`A learning is one fact, of 1 to ${LONGEST_LEARNING} characters.`);
      const known = learnings().find((each) => learningId(each.text) === learningId(text));
      if (!known) write({ learning: { kind: type, text, tags } });
      console.log(known?.id ?? learningId(text));
    });
  memory.command("list").action(() => printLearnings(learnings()));
  memory.command("show <id>").action((id: string) => printLearnings([byId(learnings(), id)]));
  memory.command("delete <id>").action((given: string) => {
    const { id } = byId(learnings(), given);
    if (read().filed.includes(id)) throw new BadInput(`${id} is in the repository's memories.md. Remove it there.`);
    write({ forget: id });
  });
  memory.command("search <words...>").action((words: string[]) => {
    const wanted = words.join(" ").toLowerCase().split(/\s+/);
    printLearnings(
      learnings().filter(({ text, tags }) => wanted.every((word) => `${text} ${tags}`.toLowerCase().includes(word))),
    );
  });
}

function addTaskCommands(task: Command): void {
  task
    .command("add <title...>")
    .addOption(new Option("-p, --priority <priority>", "1 comes first").choices(["1", "2", "3", "4", "5"]))
    .option("-d, --description <text>")
    .option("--blocked-by <ids>", "tasks or stories that must come first", commaList, [])
    .action((words: string[], options: { priority?: string; description?: string; blockedBy: string[] }) => {
      const { tasks, stories, tasksLeft } = read();
      const title = words.join(" ").trim();
      if (!title) throw new BadInput("A task needs a title.");
      // A second attempt at a story finds what the first one found.
      const same = tasks.find((each) => each.open && each.title.toLowerCase() === title.toLowerCase());
      if (same) return console.log(same.id);
      if (tasksLeft <= 0)
        throw new BadInput("The run takes no more tasks (limits.tasks). Name it in your summary instead.");
      const known = [...tasks, ...[...stories.open, ...stories.closed].map((id) => ({ id }))];
      const blockedBy = options.blockedBy.map((id) => byId(known, id).id);
      const id = `TASK-${randomUUID().slice(0, 4)}`;
      write({
        task: {
          id,
          title,
          description: options.description,
          priority: Number(options.priority) || undefined,
          blockedBy,
        },
      });
      console.log(id);
    });
  task.command("list").action(() => printTasks(read().tasks));
  task.command("close <id>").action((id: string) => write({ close: byId(read().tasks, id).id }));
  task.command("ready").action(() => {
    const { tasks, stories } = read();
    const open = new Set([...stories.open, ...tasks.filter((each) => each.open).map(({ id }) => id)]);
    printTasks(tasks.filter((each) => each.open && !each.blockedBy.some((id) => open.has(id))));
  });
}

/** The commands that an agent has inside its session. They only write files, which the harness reads. */
export function addAgentCommands(program: Command): void {
  const tools = program.command("tools").description("For agents: checking their work, memory and tasks");
  tools
    .command("check")
    .description("Show what Ralph would object to in the session's work and result")
    .action(async () => {
      if (!(await checkSession(fileOf("."), read()))) process.exitCode = 1;
    });
  addMemoryCommands(tools.command("memory").description("What this run has learned"));
  addTaskCommands(tools.command("task").description("Work found along the way, which becomes stories"));
  program
    .command("emit <topic> [payload...]")
    .description("For agents: publish the event that ends a hat's turn")
    .option("--json", "accepted for prompts written for ralph-orchestrator; the note stays text")
    // A note may well start with a dash.
    .allowUnknownOption()
    .action((topic: string, words: string[]) => {
      const { publishes } = read();
      if (!publishes.includes(topic))
        throw new BadInput(`This role may publish only: ${publishes.join(", ") || "nothing"}.`);
      write({ emit: { topic, payload: words.join(" ") } });
    });
}
