import { withPlainHyphens } from "./wording.ts";

const idToken = /(?<![\p{L}\d_./-])[A-Za-z\d]+(?:[-_.][A-Za-z\d]+)*/gu;
const rangeJoint = /^\s*(?:through|thru|to|[–…~]|\.{2,3}|-)\s*$/i;
const filler = /\b(?:tasks?|stor(?:y|ies)|steps?|and|through|thru|to|blocked|by|after|depends|on|requires)\b/gi;
const nothing =
  /^[^\p{L}\d]*(?:$|(?:none|nothing|no(?: dep\w+)?\W*$|n\/a|нет|aucune?|ningun[oa]|keine)(?!\p{L})|无|なし)/iu;

/** `US-1`, `us-001` and `US001` are one id as people type it. */
function loosely(id: string): string {
  return id
    .toUpperCase()
    .replace(/(?<=[A-Z])[-_ ](?=\d)/g, "")
    .replace(/(?<!\d)0+(?=\d)/g, "");
}

function shapeOf(id: string): string {
  return loosely(id).replace(/\d+[A-Z]?/g, "0");
}

/** Finds a plan's story ids in what people write. */
interface References {
  /** The stories that a word stands for: one, or all those numbered below it. */
  resolve(word: string): string[];
  /** Ids named in free text. Bare numbers count only after "task", "story" or "step". */
  mentioned(text: string): string[];
  /** The ids on a dependency line, unknown ones included; undefined if the line is not about stories. */
  declared(text: string): string[] | undefined;
}

export function referencesTo(ids: readonly string[]): References {
  const exact = new Map(ids.map((id, place) => [id, place]));
  const loose = new Map(ids.map((id) => [loosely(id), id]));
  const shapes = new Set(ids.map(shapeOf));
  const collator = new Intl.Collator("en", { numeric: true });
  let sorted: string[] | undefined;

  function resolve(word: string): string[] {
    const id = exact.has(word) ? word : loose.get(loosely(word));
    if (id !== undefined) return [id];
    return /^[\d.]+$/.test(word) ? ids.filter((other) => other.startsWith(`${word}.`)) : [];
  }

  function between(from: string, to: string): string[] {
    sorted ??= ids.toSorted(collator.compare);
    const [first, last] = [resolve(from)[0], resolve(to).at(-1)];
    if (first === undefined || last === undefined) return [from, to];
    const span = sorted.slice(sorted.indexOf(first), sorted.indexOf(last) + 1);
    return span.length > 0 ? span : [first, last];
  }

  /** `T004-T006` is one word, and so is the id `003-005`. */
  function hyphenRange(word: string): string[] | undefined {
    for (const { index } of word.slice(0, 60).matchAll(/-/g)) {
      const [from, to] = [word.slice(0, index), word.slice(index + 1)];
      const end = [to, from.replace(/\d+$/, "") + to].find((id) => loose.has(loosely(id)));
      if (end && loose.has(loosely(from))) return between(from, end);
    }
    return undefined;
  }

  function scan(text: string, takesNumbers: boolean): string[] {
    const found = new Set<string>();
    let previous: { word: string; end: number } | undefined;
    for (const { 0: word, index } of text.matchAll(idToken)) {
      const isNumber = /^[\d.-]+$/.test(word);
      if (isNumber && !takesNumbers && !/^\d{2,}-\d{2,}$/.test(word)) {
        if (!/\b(?:task|story|step) #?$/i.test(text.slice(Math.max(0, index - 8), index))) continue;
      }
      if (!/[\d-]/.test(word) && !exact.has(word)) continue;
      const known = resolve(word);
      const named = known.length > 0 ? known : (hyphenRange(word) ?? (shapes.has(shapeOf(word)) ? [word] : []));
      if (named.length === 0) continue;
      const range = previous && rangeJoint.test(text.slice(previous.end, index)) ? between(previous.word, word) : [];
      for (const id of [...range, ...named]) found.add(id);
      previous = { word, end: index + word.length };
    }
    return [...found];
  }

  function declared(text: string): string[] | undefined {
    const line = withPlainHyphens(text.slice(0, 20_000))
      .replace(/\s+/g, " ")
      .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
      .replace(/[`*]/g, "")
      .replace(/^ ?[[(]([^[\]()]*)[\])] ?$/, "$1");
    if (nothing.test(line)) return [];
    const list = line
      .replace(/\([^()]*\)|\[[^[\]]*\]|（[^（）]*）/g, " ")
      .split(/\b(?:blocks|unblocks|enables|but not|(?:in )?parallel)\b| — | - (?!\S*\d)|\. (?=\p{Lu}\p{Ll})/iu)[0];
    const found = scan(list ?? "", !/\p{L}/u.test((list ?? "").replace(filler, "")));
    // In "All stories (US-001 through US-008)" the brackets are no remark.
    if (found.length === 0 && /^ ?all\b/i.test(line)) found.push(...scan(line, false));
    return found.length > 0 ? found : undefined;
  }

  return { resolve, declared, mentioned: (text) => scan(withPlainHyphens(text), false).filter((id) => exact.has(id)) };
}
