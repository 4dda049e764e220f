import { randomUUID } from "node:crypto";
import { closeSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import pLimit from "p-limit";
import { vacate } from "../mounts.ts";
import type { Copy } from "../sandbox.ts";
import { readUntrusted } from "../untrusted.ts";

const LOOK_MS = 250;
const LARGEST_LOGIN = 1 << 20;

/**
 * Puts a copy in a seat's home, until the result is called. A login is kept in step both ways meanwhile, because
 * whoever refreshes it makes every other copy useless.
 */
export function lend(home: string, { path, read, renew }: Copy): () => Promise<void> {
  let own = read();
  if (own === undefined) return async () => {};
  const place = vacate(home, path);
  writeFileSync(place, own, { mode: 0o600 });
  // The seat may put a link in the folder's place, so the folder is held open.
  const descriptor = openSync(dirname(place), "r");
  const folder = `/proc/self/fd/${descriptor}`;
  const file = `${folder}/${basename(place)}`;
  let lent = own;

  async function compare(): Promise<void> {
    const found = (await readUntrusted(file, LARGEST_LOGIN))?.toString() ?? lent;
    const isRenewed = found !== lent;
    if (isRenewed) renew?.(found);
    const [before, now] = [own, read()];
    [lent, own] = [found, now];
    if (isRenewed || now === before || now === undefined) return;
    const draft = `${folder}/${randomUUID()}`;
    writeFileSync(draft, now, { flag: "wx", mode: 0o600 });
    renameSync(draft, file);
    lent = now;
  }
  const inTurn = pLimit(1);
  // The seat can make any of this fail, and then loses only its own login.
  const attempt = (step: () => unknown) => inTurn(step).catch(() => {});
  const timer = renew && setInterval(attempt, LOOK_MS, compare);
  return async () => {
    clearInterval(timer);
    if (renew) await attempt(compare);
    await attempt(() => rmSync(file, { force: true }));
    closeSync(descriptor);
  };
}
