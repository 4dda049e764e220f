import { posix } from "node:path";
import { parsed, tableAt } from "../manifest.ts";
import { word } from "../shell.ts";
import { nearest, pathFrom } from "./nearest.ts";
import { type Entry, type FileRun, type OutputReader, type Project, withLine } from "./runner.ts";

/** Go runs packages, and does not tell which file a test is in. */
export async function chooseForGo(path: string, _: string, project: Project): Promise<FileRun | undefined> {
  const [home] = await nearest(["go.mod"], path, project);
  if (!home) return undefined;
  const command = `go test -v ${word(`./${pathFrom(home.dir, posix.dirname(path))}`)}`;
  return { dir: home.dir, command, nameInFile: ({ name }) => name.slice(1) };
}

/** Reads `go test -v` and `go test -json`. A name is the package, the test and its subtests. */
export function goReader(): OutputReader {
  const outputs = new Map<unknown, PackageOutput>();
  const entries: Entry[] = [];
  let isGo = false;
  function read(line: string, source: unknown): void {
    const output = outputs.get(source) ?? new PackageOutput();
    outputs.set(source, output);
    const [, status, name] = /^(ok {2}|FAIL|\? {3})\t(\S+)(?:\t| \[)/.exec(line) ?? [];
    if (!name) {
      output.read(line);
      return;
    }
    isGo = true;
    for (const entry of output.end(name, status === "FAIL")) entries.push(entry);
    outputs.delete(source);
  }
  return {
    read(line) {
      if (!/^\{"(?:Time|Action|ImportPath)":/.test(line)) return read(line, undefined);
      const { Output, Package } = tableAt({ event: parsed(line) }, "event");
      if (typeof Output === "string") read(Output.replace(/\n$/, ""), Package);
    },
    end: () => (isGo ? entries : undefined),
  };
}

class PackageOutput {
  readonly #tests: Entry[] = [];
  /** What each test that has not ended has printed. Under "" is what none has. */
  readonly #printed = new Map<string, string>();
  #current = "";
  #failed: Entry | undefined;
  #hasEnded = false;

  read(line: string): void {
    const started = /^=== (?:RUN|CONT|NAME|PAUSE) +(\S*)$/.exec(line)?.[1];
    // Output without a final line break comes before the verdict, on its line.
    const [, verdict, test = ""] = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    if (started !== undefined) {
      this.#current = started;
      this.#failed = undefined;
    } else if (verdict) {
      const name = test.split("/");
      this.#failed = verdict === "FAIL" ? { kind: "failed", name, message: this.#printed.get(test) } : undefined;
      if (verdict !== "SKIP") this.#tests.push(this.#failed ?? { kind: "passed", name });
      this.#printed.delete(test);
      this.#current = "";
    } else if (line === "PASS" || line === "FAIL") this.#hasEnded = true;
    else if (this.#failed) this.#failed.message = withLine(this.#failed.message, line);
    else this.#printed.set(this.#current, withLine(this.#printed.get(this.#current), line));
  }

  end(name: string, hasFailed: boolean): Entry[] {
    const tests = this.#tests.map((test) => ({ ...test, name: [name, ...test.name] }));
    if (!hasFailed || (this.#hasEnded && tests.some(({ kind }) => kind === "failed"))) return tests;
    // It did not compile, or it crashed.
    return [...tests, { kind: "fault", name: [name], message: this.#printed.get(this.#current) }];
  }
}
