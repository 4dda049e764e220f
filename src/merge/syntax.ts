/** A part of a file. Every format is read into these, so that one set of rules merges them all. */
export interface Syntax {
  type: string;
  /** The whole file. */
  source: string;
  start: number;
  end: number;
  /** In order. Punctuation and keywords lie between them. */
  children(): Syntax[];
  /** Set when its children are siblings that can be added one by one. It then excludes its brackets. */
  list?: "commas" | "body" | "plain";
  /** What it is among its siblings. Without one it is `fixed`. */
  role?(): Role;
  /** Of a whole file: the lines that its grammar could not follow, such as a macro's. */
  flaws?: string[];
}

/** Gives nothing for a text whose structure is in doubt. */
export type Reader = (source: string) => Syntax | undefined;

export type Kind =
  | "comment"
  | "import"
  /** Of a function, a type or a member: it does nothing where it stands. */
  | "declaration"
  /** A key, an item, a case, a row or a rule. */
  | "entry"
  /** Gives a variable a value. */
  | "binding"
  /** A call that only adds a route, a test, a command or a listener. */
  | "registration"
  /** An `if` that compares something with a constant. */
  | "branch"
  /** Any other statement. */
  | "effect"
  /** Its position gives it, or its siblings, their meaning. */
  | "fixed";

export interface Role {
  kind: Kind;
  /** What it defines. */
  names?: string[];
  /** What may identify it, such as an `id` or a title. One that the list held before evidently does not. */
  labels?: string[];
  /** What a formatter would sort it by. For an import, the module. */
  sortKey?: string;
  /** Two of one family may override each other. */
  family?: string;
  /** The path that it serves. */
  route?: string;
  /** What a branch compares. */
  subject?: string;
  /** The variables and members that a statement mentions. */
  uses?(): string[];
  /** Those that running it may alter. */
  alters?: string[];
  /** It only gathers its items, so two of one name are the same one. */
  isGroup?: boolean;
  /** It is a field with a default, which may have to follow those without. */
  hasDefault?: boolean;
  /** Running it reads nothing and alters nothing. */
  isInert?: boolean;
}

export const COMMENT = "comment";

export function textOf({ source, start, end }: Syntax): string {
  return source.slice(start, end);
}

export function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}_$]+/gu) ?? [];
}

export function tally(values: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** For readers that build the whole tree at once. White space at its end is left out. */
export function part(
  source: string,
  type: string,
  [start, end]: readonly [number, number, ...number[]],
  { children = [], list, role }: { children?: Syntax[]; list?: Syntax["list"]; role?: Role } = {},
): Syntax {
  const last = list ? end : start + source.slice(start, end).trimEnd().length;
  return { type, source, start, end: last, children: () => children, list, role: role && (() => role) };
}

/** A list without brackets. An empty one lies `at` the given place. */
export function bareList(source: string, children: Syntax[], at: number): Syntax {
  return part(source, "list", [children[0]?.start ?? at, children.at(-1)?.end ?? at], { children, list: "plain" });
}
