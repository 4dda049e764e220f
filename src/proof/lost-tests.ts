import type { RanTest } from "./test-list.ts";

/** Ever looser ways to know a test again: in place, in another file, and in another suite, module or package. */
const KEYS: ((test: RanTest) => string)[] = [
  ({ file, name }) => `${file}\0${name}`,
  ({ name }) => name,
  ({ name }) => name.split("::").at(-1) ?? "",
];

/** The tests of `before` that `after` lacks. One that has moved is not lost. */
export function lostTests(before: readonly RanTest[], after: readonly RanTest[]): RanTest[] {
  let [gone, added] = [[...before], [...after]];
  for (const keyOf of KEYS) [gone, added] = [without(gone, added, keyOf), without(added, gone, keyOf)];
  return gone;
}

/** Two tests may share a name, so each of `others` stands for only one. */
function without(tests: readonly RanTest[], others: readonly RanTest[], keyOf: (test: RanTest) => string): RanTest[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return tests.filter((test) => {
    const left = counts.get(keyOf(test)) ?? 0;
    counts.set(keyOf(test), left - 1);
    return left <= 0;
  });
}
