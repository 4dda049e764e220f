import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT_ENV } from "../confine.ts";
import { remove } from "../layout.ts";
import { makeFolder, type Share } from "../mounts.ts";
import type { Launch } from "../sandbox.ts";
import { execute } from "../trusted.ts";

/** Below a seat's cache, so that it goes with a copy of what `setup` made. */
const OWN = "downloads";
const LAYERED_AT = "/caches";
/** The names are links in the control folder, since a path may hold a comma. `volatile` spares a wait for the disk. */
const LAYERS = "lowerdir=lower,upperdir=upper,workdir=work,userxattr,volatile";

/** Whether a user may lay one folder over another here: from Linux 5.11, and not on every file system. */
export async function canLayer(root: string, lasting: string): Promise<boolean> {
  const folder = join(root, "layers");
  for (const path of [lasting, join(folder, "upper"), join(folder, "work")]) mkdirSync(path, { recursive: true });
  rmSync(join(folder, "lower"), { force: true });
  symlinkSync(lasting, join(folder, "lower"));
  const words = ["--map-root-user", "--mount", "mount", "-n", "-t", "overlay", "-o", LAYERS, "ralph", "upper"];
  const tried = await execute("unshare", words, { cwd: folder, env: ROOT_ENV }).catch(() => undefined);
  removeWork(folder);
  await remove(folder);
  return tried?.code === 0;
}

/**
 * What package managers download in one seat. Only the base commit's own setup and gates write to what lasts from run
 * to run. Everything else writes to a layer of the seat's own on top of that.
 */
export class Caches {
  readonly #folders: { cache: string; control: string; lasting?: string };
  /** By a cache's name: where the seat has it. */
  readonly #targets: ReadonlyMap<string, string>;
  #isOnlyBase = true;

  constructor(folders: { cache: string; control: string; lasting?: string }, targets: ReadonlyMap<string, string>) {
    this.#folders = folders;
    this.#targets = targets;
    const { cache, control, lasting } = folders;
    if (!lasting) return;
    symlinkSync(lasting, join(control, "lower"));
    symlinkSync(join(cache, OWN), join(control, "upper"));
  }

  /** While no process is at work in the seat, which may have left links in its own. */
  sharesFor({ isObserved }: Launch): Share[] {
    const { cache, control, lasting } = this.#folders;
    this.#isOnlyBase &&= isObserved === true;
    const shares = [...this.#targets].map(([name, target]) => {
      const own = makeFolder(cache, join(OWN, name));
      if (!lasting) return { source: own, target, writable: true };
      const source = makeFolder(lasting, name);
      return { source, target, writable: true, from: this.#isOnlyBase ? undefined : join(LAYERED_AT, name) };
    });
    if (!lasting || this.#isOnlyBase) return shares;
    removeWork(control);
    mkdirSync(join(control, "work"));
    return [{ source: lasting, target: LAYERED_AT, writable: true, layers: LAYERS }, ...shares];
  }

  forget(): Promise<void> {
    return remove(join(this.#folders.cache, OWN));
  }

  close(): void {
    removeWork(this.#folders.control);
  }
}

/** The kernel leaves folders there that their owner cannot read. */
function removeWork(folder: string): void {
  for (const path of ["work", "work/incompat", "work/incompat/volatile"].map((name) => join(folder, "work", name)))
    if (existsSync(path)) chmodSync(path, 0o700);
  rmSync(join(folder, "work"), { recursive: true, force: true });
}
