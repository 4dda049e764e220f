import type { RanTest } from "./test-list.ts";

/** The tests of `before` that `after` lacks. One that has moved to another file is not lost. */
export function lostTests(before: readonly RanTest[], after: readonly RanTest[]): RanTest[] {
  const inPlace = ({ file, name }: RanTest) => `${file}\0${name}`;
  return without(without(before, after, inPlace), without(after, before, inPlace), ({ name }) => name);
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
