import { existsSync } from "node:fs";
import { mkdir, readdir, rename } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { holdsFolder } from "../../git/folder.ts";
import { empty, NAMED_AFTER_PATH, removeLarge } from "../../sandbox/layout.ts";
import { COPY, runScript } from "../../sandbox/own-folders.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { findNaming, replacePath } from "./relocate.ts";
import type { SetupRun } from "./setup.ts";

type Part = "checkout" | "home" | "cache";

/** More at once would only make the first seat wait as long as the last. */
const inTurn = pLimit(availableParallelism());

/** What a setup left in its seat's checkout, home and cache, in a folder that no seat can reach. */
export class SetupResult {
  readonly setup: SetupRun;
  /** The paths that it made in the checkout. */
  readonly roots: readonly string[];
  readonly #folder: string;
  /** Where its seat saw those three folders. */
  readonly #origin: string;
  /** The files and links that name it, where other seats see theirs elsewhere. */
  #naming: string[] = [];
  #hasHome = false;
  #isGone = false;

  private constructor(setup: SetupRun, roots: readonly string[], folder: string, seat: Seat) {
    this.setup = setup;
    this.roots = roots;
    this.#folder = folder;
    this.#origin = originOf(seat);
  }

  /** Takes it out of the seat. Throws why it would be of no use to another. */
  static async take(setup: SetupRun, roots: readonly string[], seat: Seat, folder: string): Promise<SetupResult> {
    const result = new SetupResult(setup, roots, folder, seat);
    if (roots.length === 0 && !seat.hasOwnHome && !setup.failure)
      throw new Error("whatever it does lies outside the checkout");
    await empty(join(folder, "checkout"));
    for (const root of roots) {
      await mkdir(dirname(join(folder, "checkout", root)), { recursive: true });
      await rename(join(seat.checkout, root), join(folder, "checkout", root));
    }
    await seat.copyOut(folder);
    result.#hasHome = (await readdir(join(folder, "home"))).length > 0;
    if (seat.workdir !== seat.checkout) return result;
    if (existsSync(join(folder, "cache", NAMED_AFTER_PATH)))
      throw new Error("its virtual environment is named after the checkout's path");
    result.#naming = await findNaming(folder, result.#origin);
    return result;
  }

  /** For a seat whose checkout is filled, and holds nothing else. */
  copyTo(seat: Seat): Promise<void> {
    return inTurn(() => this.#give(seat, ["checkout", "home", "cache"]));
  }

  /** For a seat that has a copy, and whose home has been emptied. */
  async copyHomeTo(seat: Seat): Promise<void> {
    if (this.#hasHome) await this.#give(seat, ["home"]);
  }

  async remove(): Promise<void> {
    this.#isGone = true;
    await removeLarge(this.#folder);
  }

  /** The copy is made beside the seat and moved in, so that nothing is written through a link of the seat's. */
  async #give(seat: Seat, parts: readonly Part[]): Promise<void> {
    const copy = join(dirname(seat.checkout), "incoming");
    await empty(copy);
    await runScript(`${COPY} -- "$@"`, ...parts.map((part) => join(this.#folder, part)), copy);
    if (this.#isGone) throw new Error("a newer result has taken its place");
    for (const name of this.#naming)
      if (parts.some((part) => name.startsWith(`./${part}/`)))
        await replacePath(join(copy, name), this.#origin, originOf(seat));
    await seat.moveIn(copy);
    for (const root of parts.includes("checkout") ? this.roots : [])
      if (holdsFolder(seat.checkout, dirname(root)))
        await rename(join(copy, "checkout", root), join(seat.checkout, root));
  }
}

function originOf({ workdir }: Seat): string {
  return `${dirname(workdir)}/`;
}
