import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GitCall, Repository } from "./repository.ts";

export const NO_OBJECT = "0".repeat(40);

/** Runs the harness's git on a checkout, with an index and settings that lie outside it. */
export class OwnIndex {
  readonly repository: Repository;
  readonly folder: string;
  readonly scratch: string;
  readonly file: string;
  readonly #settings: Record<string, string>;

  constructor(repository: Repository, folder: string, scratch: string, settings: Record<string, string>) {
    this.repository = repository;
    this.folder = folder;
    this.scratch = scratch;
    this.file = join(scratch, "index");
    this.#settings = settings;
    mkdirSync(join(scratch, "programs"), { recursive: true });
    // Git looks into a nested repository by starting another git there, which would run the filters, hooks and
    // monitors that the agent configured in it. This is the `git` that it finds first.
    writeFileSync(join(scratch, "programs", "git"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  }

  call(index: string = this.file): GitCall {
    const env = { GIT_WORK_TREE: this.folder, GIT_INDEX_FILE: index, GIT_EXEC_PATH: join(this.scratch, "programs") };
    return { cwd: this.folder, env, config: this.#settings };
  }

  git(args: readonly string[], input?: string): Promise<string> {
    return this.repository.git(args, { ...this.call(), input });
  }

  setEntries(entries: readonly string[], index?: string): Promise<string> {
    const input = entries.map((entry) => `${entry}\0`).join("");
    return this.repository.git(["update-index", "-z", "--index-info"], { ...this.call(index), input });
  }

  writeTree(): Promise<string> {
    return this.repository.id(["write-tree"], this.call());
  }

  untracked(...options: string[]): Promise<string[]> {
    return this.repository.entries(["ls-files", "-z", "--others", ...options], this.call());
  }
}
