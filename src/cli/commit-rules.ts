import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Repository } from "../git/repository.ts";
import { environment, type Home } from "./home.ts";

/** What keeps the user's own commits clean, and which no clone carries. */
export async function commitRulesOf(home: Home): Promise<Repository["userRules"]> {
  const [configured, filters = ""] = await Promise.all([
    home.git("config", "--path", "core.excludesFile"),
    home.git("config", "--bool", "--get-regexp", "^filter\\..*\\.required$"),
  ]);
  const usual = join(environment.XDG_CONFIG_HOME || join(environment.HOME ?? "/", ".config"), "git/ignore");
  const files = [resolve(home.top, configured ?? usual), join(home.gitFolder, "info/exclude")];
  const texts = await Promise.all(files.map((file) => readFile(file).catch(() => undefined)));
  return {
    ignored: texts.flatMap((bytes) => new TextDecoder().decode(bytes).split(/\r?\n/)),
    requiredFilters: [...filters.matchAll(/^filter\.(.*)\.required true$/gm)].map(([, name = ""]) => name),
  };
}
