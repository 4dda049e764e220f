import { existsSync } from "node:fs";
import type { Config } from "../config/config.ts";
import type { Plan } from "../plan/plan.ts";
import { pick } from "../run/pick.ts";
import { BadInput, type Format, print } from "./output.ts";
import { readSource } from "./source.ts";

export type PlanOptions = Format & { config?: string };

export async function showPlan(path: string, options: PlanOptions): Promise<void> {
  if (!existsSync(path)) throw new BadInput(`There is no file or folder ${path}.`);
  const source = await readSource([path]);
  if (source.reading.kind === "goal") {
    throw new BadInput(
      `${path} holds no stories. Add user stories or a checklist, or let "ralph run" write a plan from it.`,
    );
  }
  const document = planDocument(source.reading.plan);
  // The config's schema is slow to load, and the JSON does not depend on it.
  if (options.json && options.config === undefined) return print(options, document, () => "");
  const [{ imagineRun }, { healthText }] = await Promise.all([import("./imagine.ts"), import("../report/terminal.ts")]);
  const health = healthText(imagineRun(source, await namedConfig(options.config)));
  print(options, document, () => health);
}

export function planDocument({ title, format, stories, warnings }: Plan): object {
  const shown = stories.map((story) => pick(story, ["id", "title", "description", "criteria", "dependsOn", "done"]));
  return { title, format, stories: shown, warnings };
}

/** Without a path, the defaults. */
export async function namedConfig(path: string | undefined): Promise<Config> {
  const { configOf, readConfigFile } = await import("./settings.ts");
  return configOf(path === undefined ? { name: "", text: "" } : readConfigFile({ top: "." }, path), {});
}
