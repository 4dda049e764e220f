import type { Conventions } from "../config/detect/conventions.ts";
import { affectsSetup, conventionsOf, detect, MANIFEST_PATHSPECS, type Step } from "../config/detect/detect.ts";
import { listedCommands, listedGates } from "../config/detect/listed.ts";
import type { Tree } from "../config/detect/project.ts";
import { commandOf } from "../config/detect/recipes.ts";
import type { Repository } from "../git/repository.ts";
import { textHash } from "../run/hash.ts";

export interface Tools extends Conventions {
  setup: Step[];
  gates: Step[];
  /** Scripts that one of the gates runs. */
  covered: Step[];
  /** Changes whenever a manifest or a lockfile does. */
  setupKey: string;
  /** The files behind that key. */
  setupFiles: ReadonlySet<string>;
}

type Detected = Omit<Tools, "setupKey" | "setupFiles">;

const TREES_REMEMBERED = 64;
const COMMITS_READ = 20;

/** Detects how a commit or tree is set up, checked and formatted. */
export class Toolchain {
  /** The checks in the base's AGENTS.md. */
  readonly listed: string[];
  /** The latest subjects in the base's history. */
  readonly subjects: readonly string[];
  readonly #repository: Repository;
  readonly #byTree = new Map<string, Promise<Tools>>();
  readonly #byManifests = new Map<string, Promise<Detected>>();

  private constructor(repository: Repository, listed: string[], subjects: readonly string[]) {
    this.#repository = repository;
    this.listed = listed;
    this.subjects = subjects;
  }

  static async open(repository: Repository, base: string): Promise<Toolchain> {
    const [guide = "", subjects] = await Promise.all([
      repository.readFile(base, "AGENTS.md"),
      repository.subjects(base, COMMITS_READ),
    ]);
    return new Toolchain(repository, listedCommands(guide), subjects);
  }

  at(tree: string): Promise<Tools> {
    return remembered(this.#byTree, tree, () => this.#inspect(tree));
  }

  async #inspect(tree: string): Promise<Tools> {
    const manifests = await this.#repository.matching(tree, MANIFEST_PATHSPECS);
    const texts = new Map<string, Promise<string | undefined>>();
    const files = {
      paths: [...manifests.keys()],
      read: (path: string) => remembered(texts, path, () => this.#repository.readFile(tree, path)),
    };
    const found = await remembered(this.#byManifests, textHash([...manifests].join()), () => this.#detect(files));
    const keyed = [...manifests].filter(([path]) => affectsSetup(path));
    return { ...found, setupKey: textHash(keyed.join()), setupFiles: new Set(keyed.map(([path]) => path)) };
  }

  async #detect(files: Tree): Promise<Detected> {
    const [{ setup, gates, covered }, conventions] = await Promise.all([detect(files), conventionsOf(files)]);
    return {
      setup,
      gates: [...gates, ...listedGates(this.listed, [...gates, ...covered], files.paths)],
      covered,
      ...conventions,
    };
  }
}

function remembered<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  if (cache.size > TREES_REMEMBERED) cache.delete(cache.keys().next().value ?? key);
  return value;
}

export function scriptOf(steps: readonly Step[]): string {
  return steps.flatMap((step) => commandOf(step) ?? []).join(" && ");
}
