import { totalmem } from "node:os";

const BYTES_PER_SLOT = 2 * 2 ** 30;
const MOST_SLOTS = 8;

export function defaultSlots(): number {
  // A container's limit, where there is one, is smaller than the machine's memory.
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.min(MOST_SLOTS, Math.max(1, Math.round(memory / BYTES_PER_SLOT)));
}
