import { existsSync, readFileSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Repository } from "../git/repository.ts";
import { cloneRemote } from "../git/submodules.ts";
import type { Run } from "../run/run.ts";
import { launch } from "../sandbox/launcher.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { localStore } from "../store/open.ts";
import type { Store, Stored } from "../store/store.ts";
import { isRunning } from "./jobs.ts";
import { BadInput } from "./output.ts";

/** Variables that point git at one repository, as they do inside a hook. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX)$/;

export const environment: Env = Object.fromEntries(
  Object.entries(process.env).filter((entry): entry is [string, string] => !REPOSITORY_VARIABLES.test(entry[0])),
);

/** The user's repository, and the folder inside its `.git` where Ralph keeps runs. */
export class Home {
  readonly top: string;
  readonly gitFolder: string;
  readonly folder: string;

  private constructor(top: string, gitFolder: string) {
    this.top = top;
    this.gitFolder = gitFolder;
    this.folder = join(gitFolder, "ralph");
  }

  static async find(): Promise<Home> {
    const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
    const { code, stdout, stderr } = await launch("git", args, { cwd: ".", env: environment });
    const [top, gitFolder] = stdout.toString().split("\n");
    if (code === 0 && top && gitFolder) return new Home(top, gitFolder);
    throw new BadInput(`Ralph works in a git repository; change to one, or run "git init". ${stderr.trim()}`);
  }

  /** Runs the user's own git, without their hooks. Nothing when it fails. */
  async git(...args: string[]): Promise<string | undefined> {
    const quiet = [
      "-c",
      "core.hooksPath=/dev/null",
      "-c",
      "gc.auto=0",
      "-c",
      "maintenance.auto=false",
      "--no-optional-locks",
    ];
    const { code, stdout } = await launch("git", [...quiet, ...args], { cwd: this.top, env: environment });
    return code === 0 ? stdout.toString().trimEnd() : undefined;
  }

  /** Whether one of the user's branches has the commit in its history. */
  async holds(branch: string, commit: string): Promise<boolean> {
    return (await this.git("merge-base", "--is-ancestor", "--end-of-options", commit, branch)) !== undefined;
  }

  /** The first URL of each remote as it is written, since `insteadOf` often adds a token. */
  async remotes(): Promise<Map<string, string>> {
    const listed = (await this.git("config", "-z", "--get-regexp", "^remote\\..*\\.url$")) ?? "";
    const found = [...listed.matchAll(/remote\.([^\n\0]+)\.url\n([^\0]+)/g)].reverse();
    return new Map(found.map(([, name = "", url = ""]) => [name, url.includes(":") ? url : resolve(this.top, url)]));
  }

  get #private(): string {
    return join(this.folder, "repository.git");
  }

  get hasRuns(): boolean {
    return existsSync(this.#private);
  }

  /** The private repository. It is its own remote, unless another is named. */
  repository(
    author: Repository["author"] = { name: "Ralph", email: "ralph@localhost" },
    url: string = this.#private,
  ): Repository {
    return new Repository({
      folder: this.#private,
      env: environment,
      remote: cloneRemote(url, this.gitFolder),
      author,
    });
  }

  /** The private repository, committing in the user's name. */
  async authoredRepository(): Promise<Repository> {
    const [name, email] = await Promise.all([this.git("config", "user.name"), this.git("config", "user.email")]);
    return this.repository(name && email ? { name, email } : undefined);
  }

  store(repository: Repository = this.repository()): Store {
    // A process id may be given out again, so it counts only while its lease lasts.
    const isAttended = (run: Run) =>
      run.leases.workers.some(({ job, deadline }) => deadline > Date.now() && isRunning(job));
    return localStore(repository, { isAttended, warn: console.error });
  }

  /** A local clone links to the user's objects, so it costs little even in a large repository. */
  async create(): Promise<void> {
    if (this.hasRuns) return;
    const draft = `${this.#private}.${process.pid}`;
    await mkdir(this.folder, { recursive: true });
    const args = ["clone", "--quiet", "--bare", "--single-branch", "--no-tags", "--template=", this.gitFolder, draft];
    const { code, stderr } = await launch("git", args, { cwd: ".", env: environment });
    if (code !== 0) throw new Error(`git clone failed: ${stderr.trim()}`);
    await rename(draft, this.#private).catch(() => rm(draft, { recursive: true }));
  }

  read(...path: string[]): string | undefined {
    const file = join(this.folder, ...path);
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
  }

  async write(text: string, ...path: string[]): Promise<void> {
    const file = join(this.folder, ...path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(`${file}.${process.pid}`, text);
    await rename(`${file}.${process.pid}`, file);
  }

  /** The named run, or else the one last started or continued. */
  async load(id: string | undefined = this.read("latest")): Promise<Stored> {
    const store = this.store();
    const stored = id !== undefined && this.hasRuns ? await store.load(id) : undefined;
    if (stored) return stored;
    const ids = this.hasRuns ? await store.list() : [];
    throw new BadInput(
      ids.length > 0
        ? `Name a run with --run: ${ids.join(", ")}.`
        : 'No run has been started here. Start one with "ralph run <plan>".',
    );
  }
}
