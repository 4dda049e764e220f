/** A commit, as far as choosing a runner needs it. */
export interface Project {
  read(path: string): Promise<string | undefined>;
  /** The gates' commands, as one script. */
  gates: string;
}

/** What a runner told of a test that ran, or of a fault outside any test, such as a file that cannot load. */
export interface Entry {
  kind: "passed" | "failed" | "fault";
  file?: string;
  /** The test, after the suites around it. */
  name: string[];
  message?: string;
}

/** How to run the tests of one file. */
export interface FileRun {
  dir: string;
  /** Folders of programs, looked for in `dir` and above it. */
  bin?: string;
  command: string;
  /** A test's name within the file. Nothing, for a test of another file that the command runs too. */
  nameInFile(entry: Entry): string[] | undefined;
}

/** Nothing, if the file's runner is not a known one. */
export type Chooser = (path: string, text: string, project: Project) => Promise<FileRun | undefined>;

/** Takes a runner's output line by line. */
export interface OutputReader {
  read(line: string): void;
  /** Nothing, if the output was not this runner's. */
  end(): Entry[] | undefined;
}

export const LONGEST_MESSAGE = 3000;

export function withLine(message: string | undefined, line: string): string {
  return message && message.length >= LONGEST_MESSAGE ? message : `${message ?? ""}${line}\n`;
}
