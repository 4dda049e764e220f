import { Command, Help, InvalidArgumentError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { COMMANDS } from "../run/commands.ts";
import { BadInput, type Format, print } from "./output.ts";
import { addAgentCommands } from "./tools.ts";

// Each command loads its own code, so that a quick one stays quick.
export const program = new Command("ralph")
  .description(manifest.description)
  .version(manifest.version)
  .helpCommand(false)
  .exitOverride();

function command(usage: string, help: string): Command {
  return program
    .command(usage)
    .description(help)
    .option("--json", "print one JSON document")
    .configureHelp({ formatHelp });
}

function aboutRun(usage: string, help: string): Command {
  return command(usage, help).option("--run <id>", "a run other than the latest");
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

aboutRun("run [plan...]", "Carry out a plan file, folder or goal; run it again to continue")
  .option("--config <file>", "instead of .github/ralph.yml")
  .option("--base <branch>", "start from this branch, not the current one")
  .option("--agent <name>", "override the agent")
  .option("--model <name>", "override the model")
  .option("--preset <name>", "work with this preset's hats")
  .option("--parallel <slots>", "how many stories run at once")
  .option("--limits <limits>", 'override limits, as in "attempts=2, usd=10"')
  .option("--only <story>", "run only this story; may be repeated", (ids, earlier: string[] = []) => [
    ...earlier,
    ...ids.split(/\s*,\s*/),
  ])
  .option("--max-stories <count>", "run no more than this many stories", count)
  .option("--yolo", "skip questions and approval")
  .option("--fresh", "start a new run, even if this plan has one")
  .option("--dry-run", "show what would run, and start nothing")
  .option("--verbose", "print what the agents do")
  .option("--record <folder>", "save what each session said and did")
  .option("--replay <folder>", "repeat recorded sessions, without a model")
  .action(async (words, options) => {
    process.exitCode = await (await import("./run.ts")).runPlan(words, options);
  });

command("plan <file>", "Show how a plan file, a folder or the issue at a URL is read")
  .option("--config <file>", "read it as a run with this config would")
  .action(async (file, options) =>
    /^https?:\/\//.test(file)
      ? (await import("./plan-issue.ts")).showIssue(file, options)
      : (await import("./plan.ts")).showPlan(file, options),
  );

for (const { name, usage, help } of COMMANDS) {
  if (name === "status") {
    aboutRun("status [url]", help).action(async (url, options) =>
      (await import("./status.ts")).showStatus(url, options),
    );
  } else if (name !== "help") {
    aboutRun(`${name} [words...]`, help)
      .usage(`[url]${usage.slice(name.length)} [options]`)
      .action(async (words, options) => (await import("./command.ts")).giveCommand(name, words, options));
  }
}

aboutRun("edit", "Change a local run's plan in $EDITOR").action(async (options) =>
  (await import("./edit.ts")).editCommand(options),
);

aboutRun("events [url]", "Show everything that has happened in the run").action(async (url, options) =>
  (await import("./events.ts")).showEvents(url, options),
);

command("init", "Set Ralph up in this repository")
  .option("--agent <name>", "instead of the detected one")
  .option("--action <owner/repo@ref>", "the copy of Ralph that the workflow uses, instead of this one's origin")
  .option("--app <address>", "the address of your Ralph App; the workflow then has no event job")
  .option("--preset <name>", "work with this preset's hats")
  .option("--list-presets", "show the presets, and write nothing")
  .option("--prompts", "also copy the prompt templates, which then replace Ralph's")
  .option("--config <file>", "a ralph-orchestrator config to convert, instead of ./ralph.yml")
  .option("--force", "overwrite files that exist")
  .option("--yes", "without asking: upgrade, commit and push, store the key, allow pull requests, and check")
  .action(async (options) => {
    process.exitCode = await (await import("./init/index.ts")).init(options);
  });

command("doctor", "Check the set-up, and say how to mend each fault")
  .option("--config <file>", "instead of .github/ralph.yml")
  .option("--gates", "also run setup and the gates, in a fresh clone")
  .option("--offline", "ask nothing of GitHub or the App")
  .option("--verbose", "with --gates, print their output")
  .action(async (options) => {
    process.exitCode = await (await import("./doctor/index.ts")).doctor(options);
  });

program
  .command("serve")
  .description("Run the GitHub App; the first start registers it")
  .option("--url <address>", "where GitHub reaches this server")
  .option("--port <number>", "instead of 3000; 0 takes any free one")
  .option("--config <file>", "the App's saved credentials, instead of ~/.config/ralph/app.json")
  .option("--verbose", "log every delivery")
  .action(async (options) => (await import("./serve.ts")).serve(options));

command("clean", "Forget finished local runs, and their logs")
  .option("--all", "unfinished ones too, with their unlanded work")
  .action(async (options) => (await import("./clean.ts")).clean(options));

program
  .command("web")
  .description("Serve the dashboard for this repository's local runs")
  .option("--port <number>", "instead of 8420; 0 takes any free one", Number)
  .action(async (options) => (await import("./web.ts")).serveWeb(options));

addAgentCommands(program);

command("help [command]", "List the commands, or explain one").action((name, options) =>
  showHelp(program, name, options),
);

program.addHelpText(
  "after",
  "\nThe commands about a run take the URL of a GitHub issue or pull request as their first word.",
);

program.configureHelp({
  subcommandTerm: (each) =>
    COMMANDS.find(({ name }) => name === each.name() && name !== "help")?.usage ??
    `${each.name()} ${each.usage().replace("[options]", "").trim()}`,
});

function showHelp(program: Command, name: string | undefined, format: Format): void {
  const command = name === undefined ? program : program.commands.find((each) => each.name() === name);
  if (!command) throw new BadInput(`There is no command "${name}". "ralph help" lists them.`);
  if (format.json) print(format, describe(command), () => "");
  else command.outputHelp();
}

/** Makes `--help` keep the promise of `--json`. */
function formatHelp(command: Command, help: Help): string {
  if (command.opts<Format>().json) return `${JSON.stringify(describe(command), undefined, 2)}\n`;
  return Help.prototype.formatHelp.call(help, command, help);
}

function describe(command: Command): object {
  return {
    name: command.name(),
    usage: command.usage(),
    description: command.description(),
    options: command.options.map(({ flags, description }) => ({ flags, description })),
    commands: command.commands.map(describe),
  };
}
