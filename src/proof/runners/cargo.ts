import { posix } from "node:path";
import { word } from "../shell.ts";
import { nearest, pathFrom } from "./nearest.ts";
import { type Entry, type FileRun, type OutputReader, type Project, withLine } from "./runner.ts";

/** Cargo runs targets. A file is the root of one, or a module that its path names. */
export async function chooseForRust(path: string, _: string, project: Project): Promise<FileRun | undefined> {
  const [home] = await nearest(["Cargo.toml"], path, project);
  if (!home) return undefined;
  const has = async (file: string) => (await project.read(posix.join(home.dir, file))) !== undefined;
  const [folder, ...parts] = pathFrom(home.dir, path).replace(/\.rs$/, "").split("/");
  const { targets, inside } = await targetOf(folder, parts, has);
  const module = inside.filter((part, index) => index < inside.length - 1 || !/^(?:lib|main|mod)$/.test(part));
  const filter = module.length > 0 ? ["--", `${module.join("::").replace(/^-+/, "")}::`] : [];
  return {
    dir: home.dir,
    command: ["cargo", "test", "--no-fail-fast", ...targets, ...filter].map(word).join(" "),
    nameInFile: ({ name }) =>
      module.every((part, at) => name[at + 1] === part) ? name.slice(module.length + 1) : undefined,
  };
}

async function targetOf(
  folder: string | undefined,
  parts: string[],
  has: (file: string) => Promise<boolean>,
): Promise<{ targets: string[]; inside: string[] }> {
  const [first = "", ...rest] = parts;
  if (folder === "src" && first === "bin") return { targets: [`--bin=${rest[0]}`], inside: rest.slice(1) };
  if (folder === "src" && first === "main") return { targets: ["--bins"], inside: rest };
  if (folder === "src" && first === "lib") return { targets: ["--lib"], inside: rest };
  if (folder === "src") return { targets: [...((await has("src/lib.rs")) ? ["--lib"] : []), "--bins"], inside: parts };
  if (folder !== "tests") return { targets: ["--all-targets"], inside: [] };
  const isTarget = rest.length === 0 || (await has(`tests/${first}/main.rs`));
  return isTarget ? { targets: [`--test=${first}`], inside: rest } : { targets: ["--tests"], inside: parts };
}

const TARGET = /^ +(?:Running .*[/\\]([\w-]+)-[0-9a-f]{16}\b.*|Doc-tests (\S+))$/;
const TEST = /^test (\S+|\S+ - .*\(line \d+\))(?: - (?:should panic|compile(?: fail)?))? \.\.\. (.*)/;

/** Reads `cargo test`. A name is the target, the modules and the test. */
export function cargoReader(): OutputReader {
  const entries: Entry[] = [];
  let target: string | undefined;
  /** The tests of the target that is running, by the names that it prints. */
  let running: Map<string, Entry> | undefined;
  let explained: Entry | undefined;
  /** A test whose own output came before its verdict. */
  let undecided: Entry | undefined;

  function endTarget(): void {
    if (running)
      entries.push({ kind: "fault", name: [target ?? ""], message: "It ended before all its tests had run." });
    running = explained = undecided = undefined;
  }
  function readTest(tests: Map<string, Entry>, line: string): void {
    const [, printed, verdict = ""] = (!explained && TEST.exec(line)) || [];
    const failed = /^---- (.+?)(?: - should panic)? stdout ----$/.exec(line)?.[1];
    if (printed && !/^ignored\b/.test(verdict)) {
      const entry: Entry = { kind: /^ok\b/.test(verdict) ? "passed" : "failed", ...named(target ?? "", printed) };
      tests.set(printed, entry);
      entries.push(entry);
      undecided = /^(?:ok|FAILED)\b/.test(verdict) ? undefined : entry;
    } else if (failed) explained = tests.get(failed);
    else if (line === "failures:") explained = undecided = undefined;
    else if (explained) explained.message = withLine(explained.message, line);
    else if (undecided)
      undecided.kind = /(?:^|\W)ok$/.test(line) || (line === "" && undecided.kind === "passed") ? "passed" : "failed";
  }
  return {
    read(line) {
      const started = TARGET.exec(line);
      if (started) {
        endTarget();
        target = started[1] ?? started[2];
      } else if (target && /^running \d+ tests?$/.test(line)) running ??= new Map();
      else if (line.startsWith("test result: ")) running = explained = undecided = undefined;
      else if (running) readTest(running, line);
    },
    end() {
      endTarget();
      return target ? entries : undefined;
    },
  };
}

function named(target: string, printed: string): Pick<Entry, "file" | "name"> {
  const [, file, item = ""] = /^(\S+) - (.*?) ?\(line \d+\)$/.exec(printed) ?? [];
  if (!file) return { name: [target, ...printed.split("::")] };
  return { file, name: [target, ...item.split("::").filter(Boolean), "doc test"] };
}
