import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import pLimit from "p-limit";
import { launch } from "../sandbox/launcher.ts";
import type { Detours } from "../sandbox/registries/proxy.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { LargeFiles } from "./lfs.ts";

export interface Remote {
  url: string;
  /** An HTTP header that authenticates one request, such as `Authorization: Basic …`. */
  header?: () => Promise<string>;
  /** Where a submodule may be fetched from, if anywhere. */
  submodule?: (name: string, url: string) => Remote | undefined;
  /** Holds its Git LFS objects, when it is on this machine. */
  lfsFolder?: string;
}

export interface RepositoryOptions {
  folder: string;
  env: Env;
  remote: Remote;
  author: { name: string; email: string };
  /** The file of an SSH key that signs every commit. */
  signingKey?: string;
}

/** Gives a signed commit with the same tree, parents and message. */
export type Signer = (commit: string) => Promise<string>;

export interface GitCall {
  input?: string | Buffer;
  cwd?: string;
  env?: Env;
  config?: Readonly<Record<string, string>>;
}

const SETTINGS = {
  "core.hooksPath": "/dev/null",
  "core.attributesFile": "/dev/null",
  "core.compression": "1",
  "gpg.format": "ssh",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "fetch.recurseSubmodules": "false",
  // A transfer that has stalled for a minute is given up.
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "60",
};

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const BOT = /\bbot\b/i;
const OBJECT_ID = /^[0-9a-f]{40}$/;

/** Ids come from state that any writer can forge, and must never be read as options. */
export function objectId(id: string): string {
  if (!OBJECT_ID.test(id)) throw new Error(`The run's state holds ${JSON.stringify(id)} where a commit id belongs.`);
  return id;
}

/** The harness's private bare repository. Its git reads no configuration but its own. */
export class Repository {
  readonly folder: string;
  readonly remote: Remote;
  readonly author: RepositoryOptions["author"];
  readonly signingKey: string | undefined;
  /** For the commits of the feature branch, where they must be signed and there is no key. */
  signer: Signer | undefined;
  readonly largeFiles: LargeFiles;
  /** Two fetches that both cut history short would contend for one lock. */
  readonly shallowFetch = pLimit(1);
  /** By path, once `openSubmodules` has looked. Undefined for one that cannot be fetched. */
  readonly submodules = new Map<string, Repository | undefined>();
  /** Set before the first checkout is made. */
  detours: Detours | undefined;
  /** By name: the URLs that a checkout's own git shows as its remotes, since some checks read them. */
  shownRemotes: ReadonlyMap<string, string> = new Map();
  /** From the user's own git: lines of their ignore files, and the filters without which it would commit nothing. */
  userRules: { ignored: readonly string[]; requiredFilters: readonly string[] } = { ignored: [], requiredFilters: [] };
  readonly #env: Env;
  /** What is known of the commits made here, which saves a process on the way from one story to the next. */
  readonly #made = new Map<string, { tree: string; parents: readonly string[] }>();

  constructor({ folder, env, remote, author, signingKey }: RepositoryOptions) {
    this.folder = folder;
    this.remote = remote;
    this.author = author;
    this.signingKey = signingKey;
    this.largeFiles = new LargeFiles(remote.lfsFolder ?? join(folder, "lfs", "objects"), remote);
    this.#env = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !/^GIT_(?!SSL_|EXEC_PATH)/.test(name))),
      // A relative entry would find programs in whichever checkout git is run in.
      PATH: (env.PATH ?? "/usr/bin:/bin").split(":").filter(isAbsolute).join(":"),
      GIT_DIR: folder,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_TERMINAL_PROMPT: "0",
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_COMMITTER_NAME: author.name,
      GIT_COMMITTER_EMAIL: author.email,
      LC_ALL: "C",
    };
  }

  static async open(options: RepositoryOptions): Promise<Repository> {
    const repository = new Repository(options);
    if (!existsSync(join(options.folder, "HEAD"))) {
      await Promise.all(repository.borrowed.map((folder) => mkdir(folder, { recursive: true })));
      await repository.git(["init", "--quiet", "--bare", "--template="]);
    }
    return repository;
  }

  /** The folders that a checkout's own git reads. They hold no credentials. */
  get borrowed(): string[] {
    return ["objects", "modules", "lfs"].map((name) => join(this.folder, name));
  }

  openModule(name: string, remote: Remote): Promise<Repository> {
    return Repository.open({ folder: join(this.folder, "modules", name), env: this.#env, remote, author: this.author });
  }

  /** Runs git and leaves the exit code to the caller. */
  attempt(args: readonly string[], call: GitCall = {}): ReturnType<typeof launch> {
    const config = Object.entries({ ...SETTINGS, ...call.config });
    const env: Record<string, string> = { ...this.#env, ...call.env, GIT_CONFIG_COUNT: String(config.length) };
    for (const [index, [key, value]] of config.entries()) {
      env[`GIT_CONFIG_KEY_${index}`] = key;
      env[`GIT_CONFIG_VALUE_${index}`] = value;
    }
    return launch("git", args, { cwd: call.cwd ?? this.folder, env, input: call.input });
  }

  async git(args: readonly string[], call?: GitCall): Promise<string> {
    const { code, stdout, stderr } = await this.attempt(args, call);
    if (code !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    return stdout.toString();
  }

  /** For commands that print one object id. */
  async id(args: readonly string[], call?: GitCall): Promise<string> {
    return (await this.git(args, call)).trim();
  }

  /** For commands that end each entry with a NUL. */
  async entries(args: readonly string[], call?: GitCall): Promise<string[]> {
    return (await this.git(args, call)).split("\0").slice(0, -1);
  }

  async readFile(commit: string, path: string): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(["cat-file", "blob", `${objectId(commit)}:${path}`]);
    return code === 0 ? stdout.toString() : undefined;
  }

  /** Every file below a folder, or nothing if it is no folder. */
  async listFiles(commit: string, folder: string): Promise<string[] | undefined> {
    const scope = folder === "" || folder === "." ? [] : [`${folder.replace(/\/$/, "")}/`];
    const args = ["ls-tree", "-r", "-z", "--name-only", objectId(commit), "--", ...scope];
    const paths = await this.entries(args, { env: { GIT_LITERAL_PATHSPECS: "1" } });
    return paths.length > 0 ? paths : undefined;
  }

  async has(commit: string): Promise<boolean> {
    return (await this.attempt(["cat-file", "-e", objectId(commit)])).code === 0;
  }

  async treeOf(commit: string): Promise<string> {
    return this.#made.get(commit)?.tree ?? this.id(["rev-parse", "--verify", `${objectId(commit)}^{tree}`]);
  }

  async isAncestor(commit: string, descendant: string): Promise<boolean> {
    return (await this.attempt(["merge-base", "--is-ancestor", objectId(commit), objectId(descendant)])).code === 0;
  }

  async commit(tree: string, parents: readonly string[], message: string): Promise<string> {
    const links = parents.flatMap((parent) => ["-p", objectId(parent)]);
    const signing = this.signingKey ? [`--gpg-sign=${this.signingKey}`] : [];
    const commit = await this.id(["commit-tree", ...signing, ...links, tree], { input: message });
    this.#made.set(commit, { tree, parents });
    return commit;
  }

  /** Only answers for commits made by this process. */
  knownParent(commit: string): string | undefined {
    const parents = this.#made.get(commit)?.parents;
    return parents?.length === 1 ? parents[0] : undefined;
  }

  /** The files that match, each with the id of its content. */
  async matching(tree: string, pathspecs: readonly string[]): Promise<Map<string, string>> {
    const raw = await this.git(["diff-tree", "-r", "-z", EMPTY_TREE, objectId(tree), "--", ...pathspecs]);
    return new Map([...raw.matchAll(/ (\w+) A\0([^\0]+)\0/g)].map(([, id = "", path = ""]) => [path, id]));
  }

  /** The first lines of the latest commits, without merges: people's before bots', and otherwise newest first. */
  async subjects(commit: string, count: number): Promise<string[]> {
    const log = await this.entries([
      "log",
      "-z",
      "--no-merges",
      `--max-count=${count}`,
      "--format=%an <%ae>%n%s",
      objectId(commit),
    ]);
    const commits = log
      .map((entry) => entry.split("\n"))
      .map(([author = "", subject = ""]) => ({ isBot: BOT.test(author), subject }));
    return commits.sort((a, b) => Number(a.isBot) - Number(b.isBot)).map(({ subject }) => subject);
  }

  changedPaths(from: string, to: string, ...options: string[]): Promise<string[]> {
    return this.entries(["diff-tree", "-r", "-z", "--name-only", ...options, objectId(from), objectId(to)]);
  }

  diff(from: string, to: string, paths: readonly string[] = []): Promise<string> {
    const args = ["diff-tree", "-r", "-p", "-M", objectId(from), objectId(to), "--", ...paths];
    return this.git(args, { env: { GIT_LITERAL_PATHSPECS: "1" } });
  }
}
