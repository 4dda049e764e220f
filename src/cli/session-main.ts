import { Command } from "commander";
import { describeCheckout } from "./checkpoint.ts";
import { addAgentCommands } from "./tools.ts";

// This is the `ralph` on an agent's PATH: it has none of the commands that steer a run.
const program = new Command("ralph");
addAgentCommands(program);
program.command("checkpoint <exchange>", { hidden: true }).action(describeCheckout);
await program.parseAsync().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 2;
});
