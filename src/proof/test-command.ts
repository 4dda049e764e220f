import { posix } from "node:path";
import { commandIn } from "../config/detect/recipes.ts";
import { closestNames, testsCalled } from "./citation.ts";
import { foldersAbove, type Language, languageOf } from "./files.ts";
import { chooseForRust } from "./runners/cargo.ts";
import { chooseForGo } from "./runners/go.ts";
import { chooseForJavaScript } from "./runners/javascript.ts";
import { chooseForPython } from "./runners/python.ts";
import type { Chooser, Entry, Project } from "./runners/runner.ts";
import type { Observed, RanTest } from "./test-list.ts";

export interface Trial {
  outcome: "passed" | "failed" | "absent" | "no runner";
  result: Observed;
  /** Those that it is about, as far as they ran. */
  tests?: RanTest[];
}

export interface TestCommand {
  /** The cited file, from the repository's root. */
  path: string;
  /** To run from the repository's root. It runs the whole file, so one process serves all who cite that. */
  script: string;
  judge(result: Observed, entries: readonly Entry[]): Trial;
}

const CHOOSERS: Record<Language, Chooser> = {
  js: chooseForJavaScript,
  python: chooseForPython,
  go: chooseForGo,
  rust: chooseForRust,
};
const NO_RUNNER =
  /\b(?:node|tsx|vitest|jest|mocha|ava|python3?|go|cargo|uv|poetry|pdm|pipenv): (?:command )?not found$|: No module named pytest$/m;

/** The command that runs a file's tests, and judges those called `name`. Nothing, if the runner is not a known one. */
export async function testCommand(
  { path, text }: { path: string; text: string },
  name: string[],
  project: Project,
): Promise<TestCommand | undefined> {
  const language = languageOf(path);
  const run = language && (await CHOOSERS[language](path, text, project));
  if (!run) return undefined;
  const bins = run.bin
    ? foldersAbove(posix.join(run.dir, "file")).map((_, up) => `$PWD/${"../".repeat(up)}${run.bin}:`)
    : [];
  const prepare = [`export PATH="${bins.join("")}$PATH" NO_COLOR=1 PYTHONDONTWRITEBYTECODE=1`];
  const script = commandIn(run.dir, { prepare, run: run.command });
  if (!script) return undefined;
  return {
    path,
    script,
    judge(result, entries) {
      if (!result.ran) return { outcome: result.ok || NO_RUNNER.test(result.output) ? "no runner" : "failed", result };
      const tests = entries.flatMap((entry) => {
        const own = entry.kind !== "fault" && run.nameInFile(entry);
        return own ? { ok: entry.kind === "passed", own, name: entry.name } : [];
      });
      const wanted = testsCalled(name, tests);
      const ran = wanted.map(({ ok, name }) => ({ ok, name: name.join("::") }));
      // The exit status also tells of the file's other tests, and of coverage that one file cannot reach.
      if (wanted.some(({ ok }) => !ok)) return { outcome: "failed", result, tests: ran };
      const isBroken = !result.ok && (entries.length === 0 || entries.some(({ kind }) => kind === "fault"));
      if (isBroken && (wanted.length === 0 || name.length === 0)) return { outcome: "failed", result };
      if (wanted.length > 0) return { outcome: "passed", result, tests: ran };
      const closest = closestNames(
        name,
        tests.map(({ own }) => own),
      ).map((each) => `${path}::${each}`);
      const output =
        closest.length > 0 ? ["The closest tests that ran:", ...closest].join("\n") : `No test of ${path} ran.`;
      return { outcome: "absent", result: { ...result, output } };
    },
  };
}
