import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { mergeFile } from "../../../src/merge/merge.ts";
import { percentile, targets } from "../figures.ts";
import { PROJECT } from "../scratch.ts";

const CONFLICTS = join(PROJECT, "../shared/traces/conflicts.jsonl.br");

/** Without layout and commas, and in no order, since the real run may have put two additions either way round. */
function tokensOf(text: string): string {
  return (text.match(/\w+|[^\w\s,]/g) ?? []).sort().join(" ");
}

/** Merges the files on which real stories conflict, and compares each with what its run ended with. */
export async function merge(): Promise<string> {
  if (!existsSync(CONFLICTS)) return "Not measured: the recorded conflicts are absent.";
  const conflicts = brotliDecompressSync(readFileSync(CONFLICTS)).toString().trim().split("\n");
  const results = [];
  for (const { path, base, ours, theirs, truth } of conflicts.map((line) => JSON.parse(line))) {
    const start = performance.now();
    const result = await mergeFile(path, { base, ours, theirs });
    const isMerged = result !== undefined && !result.left;
    results.push({
      ms: performance.now() - start,
      isMerged,
      isWrong: isMerged && tokensOf(result.text) !== tokensOf(truth),
    });
  }
  const count = (key: string) => results.filter((result) => result[key]).length;
  const times = results.map(({ ms }) => ms);
  const show = (ms: number) => `${Math.round(ms)} ms`;
  return targets([
    { name: `Merged, of ${results.length} files`, value: count("isMerged"), show: String, atLeast: 70 },
    { name: "Merged wrongly", value: count("isWrong"), show: String, atMost: 0 },
    { name: "Time for a file, median", value: percentile(times, 0.5), show },
    { name: "Time for a file, longest", value: Math.max(...times), show },
  ]);
}
