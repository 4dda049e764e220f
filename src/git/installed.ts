import { lstatSync, readdirSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";

function stamp(stats: Stats | undefined): string | undefined {
  if (!stats) return undefined;
  return stats.isDirectory() ? "folder" : `${stats.size} ${stats.mtimeMs}`;
}

/** What `setup` left in a checkout, remembered so that it can outlive one story without carrying anything to the next. */
export class Installed {
  readonly #stamps = new Map<string, string | undefined>();
  readonly #checkout: string;
  readonly roots: readonly string[];

  constructor(checkout: string, roots: readonly string[]) {
    this.#checkout = checkout;
    this.roots = roots.map((root) => root.replace(/\/$/, ""));
    this.#walk((path, now) => {
      this.#stamps.set(path, now);
      return true;
    });
  }

  isUntouched(path: string): boolean {
    return this.#stamps.get(path) === this.#stampOf(path);
  }

  /** Counts these files as changed, if they are setup's. */
  giveUp(paths: readonly string[]): void {
    for (const path of paths) if (this.#stamps.has(path)) this.#stamps.set(path, undefined);
  }

  /** Removes what has been added. False when something was changed or removed, which only a new setup can mend. */
  restore(): boolean {
    let intact = 0;
    this.#walk((path, now) => {
      if (!this.#stamps.has(path)) rmSync(join(this.#checkout, path), { recursive: true, force: true });
      const isSame = now !== undefined && this.#stamps.get(path) === now;
      if (isSame) intact++;
      return isSame;
    });
    return intact === this.#stamps.size;
  }

  #stampOf(path: string): string | undefined {
    return stamp(lstatSync(join(this.#checkout, path), { throwIfNoEntry: false }));
  }

  #walk(visit: (path: string, stamp: string | undefined) => boolean): void {
    const queue = [...this.roots];
    for (let path = queue.pop(); path !== undefined; path = queue.pop()) {
      const now = this.#stampOf(path);
      if (!visit(path, now) || now !== "folder") continue;
      for (const name of readdirSync(join(this.#checkout, path))) queue.push(`${path}/${name}`);
    }
  }
}
