import { posix } from "node:path";
import { packageScripts, parsed, tableAt } from "../manifest.ts";
import { commandsIn, word } from "../shell.ts";
import { nearest, pathFrom } from "./nearest.ts";
import type { FileRun, Project } from "./runner.ts";

/** The word that gives each runner away in a command, by the module that its tests import. */
const TOOLS = { "node:test": "--test", vitest: "vitest", "@jest/globals": "jest", mocha: "mocha", ava: "ava" };
/** The options of a project's own test command that its tests cannot load without. */
const LOADING =
  /^(?:-[rc]|--(?:import|require|(?:experimental-)?loader|config|conditions|env-file|env|environment|ui|file|timeout))$/;

export async function chooseForJavaScript(path: string, text: string, project: Project): Promise<FileRun | undefined> {
  const packages = await nearest(["package.json"], path, project);
  const imported = /["'](node:test|vitest|@jest\/globals|@playwright\/test|bun:test|mocha|ava)["']/.exec(text)?.[1];
  const wanted = Object.entries(TOOLS).flatMap(([module, tool]) => (!imported || imported === module ? tool : []));
  const homes = [
    ...packages.map(({ dir, text }) => {
      const scripts = packageScripts(text);
      return { dir, script: [scripts.get("test"), ...scripts.values()].join("\n") };
    }),
    { dir: ".", script: project.gates },
  ];
  for (const { dir, script } of homes) {
    for (const words of commandsIn(script)) {
      const tool = wanted.find((each) => words.some((given) => isTool(given, each)));
      if (tool && (imported || tool !== "--test")) return fileRun(tool, words, dir, path);
    }
  }
  const [home = { dir: ".", text: "" }] = packages;
  const tool = imported ? wanted[0] : wanted.find((each) => each in tableAt(parsed(home.text), "devDependencies"));
  return tool ? fileRun(tool, [], home.dir, path) : undefined;
}

function isTool(given: string, tool: string): boolean {
  return posix.basename(given).replace(/^_|\.m?js$/g, "") === tool;
}

/** Keeps what the project's own command needs to load its tests, and nothing that chooses among them. */
function fileRun(tool: string, words: string[], dir: string, path: string): FileRun {
  const env = words.flatMap((each) => {
    const [, name, value = ""] = /^([A-Z_]+)=([^$`]*)$/.exec(each) ?? [];
    return name ? `${name}=${word(value)}` : [];
  });
  const at = tool === "--test" ? 0 : words.findIndex((each) => isTool(each, tool));
  const options = words
    .slice(at)
    .filter(
      (each, index, own) =>
        LOADING.test(each.split("=")[0] ?? "") ||
        LOADING.test(own[index - 1] ?? "") ||
        /^--experimental-(?!test-coverage)/.test(each),
    );
  return {
    dir,
    bin: "node_modules/.bin",
    command: [...env, ...start(tool, words, options.map(word)), word(`./${pathFrom(dir, path)}`)].join(" "),
    // Vitest takes a path as a filter, which other files can match too. Mocha adds the files that its config names.
    nameInFile: ({ file, name }) => (!/vitest|mocha/.test(tool) || file === path ? name : undefined),
  };
}

function start(tool: string, words: string[], options: string[]): string[] {
  if (tool === "vitest") return ["vitest", "run", ...options, "--coverage.enabled=false"];
  if (tool === "mocha") return ["mocha", ...options, "--no-bail", "--exit"];
  if (tool === "ava") return ["ava", ...options, "--no-fail-fast"];
  if (tool === "jest") {
    const modules = words.includes("--experimental-vm-modules") ? ["NODE_OPTIONS=--experimental-vm-modules"] : [];
    return [...modules, "jest", ...options, "--coverage=false", "--runTestsByPath"];
  }
  return [words.find((each) => each === "node" || each === "tsx") ?? "node", ...options, "--test"];
}
