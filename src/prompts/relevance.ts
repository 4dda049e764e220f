function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}_]{4,}/gu));
}

/** The items that say most about `topic` and fit the budget together, in their own order. Later ones win ties. */
export function mostRelevant<Item>(
  items: readonly Item[],
  textOf: (item: Item) => string,
  topic: string,
  budget: number,
): Item[] {
  if (items.reduce((sum, item) => sum + textOf(item).length, 0) <= budget) return [...items];
  const wanted = wordsOf(topic);
  const entries = items.map((item) => ({ item, words: [...wordsOf(textOf(item))].filter((word) => wanted.has(word)) }));
  const frequency = new Map<string, number>();
  for (const word of entries.flatMap(({ words }) => words)) frequency.set(word, (frequency.get(word) ?? 0) + 1);
  // A word that every item has tells them apart no better than none.
  const scored = entries.map(({ item, words }) => ({
    item,
    score: words.reduce((sum, word) => sum + Math.log(items.length / (frequency.get(word) ?? 1)), 0),
  }));
  const chosen = new Set<Item>();
  let left = budget;
  for (const { item } of scored.reverse().sort((a, b) => b.score - a.score)) {
    if (textOf(item).length > left) continue;
    left -= textOf(item).length;
    chosen.add(item);
  }
  return items.filter((item) => chosen.has(item));
}
