import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { extname, join } from "node:path";
import type { Attachment } from "../../plan/plan.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import type { Workplace } from "../workplace.ts";

const MOST_ATTACHMENTS = 40;
const downloads = new WeakMap<Workplace, Map<string, Promise<Uint8Array | undefined>>>();

/** Puts the plan's attachments within the agent's reach, and says of each where it is or that it is missing. */
export function deliverAttachments(
  place: Workplace,
  seat: Seat,
  attachments: readonly Attachment[],
): Promise<string[]> {
  const cache = downloads.get(place) ?? new Map<string, Promise<Uint8Array | undefined>>();
  downloads.set(place, cache);
  async function deliver({ kind, target }: Attachment, index: number): Promise<string> {
    if (kind === "path") return existsSync(join(seat.checkout, target)) ? target : `${target} (not in the repository)`;
    const download = cache.get(target) ?? place.download(target).catch(() => undefined);
    cache.set(target, download);
    const bytes = await download;
    if (!bytes) return `${target} (could not be fetched)`;
    const file = join(seat.exchange, `attachment-${index + 1}${/^\.\w{1,5}/.exec(extname(target))?.[0] ?? ""}`);
    await writeFile(file, bytes, { flag: "wx" });
    return `${target} is saved as ${file}`;
  }
  return Promise.all(attachments.slice(0, MOST_ATTACHMENTS).map(deliver));
}
