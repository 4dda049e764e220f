import type { Line } from "../markdown/outline.ts";
import { decodePath } from "../paths.ts";

/** A file or folder that an issue names. */
export interface NamedPath {
  /** More than one for a URL, whose branch name may hold slashes. */
  paths: string[];
  /** Its name is one that plans have, so if it cannot be read, that is worth an error. */
  isNamedAsPlan: boolean;
}

const TOKEN = /`([^`\n]+\.\w+)`|\[[^[\]\n]*\]\(([^\s()]+)\)|[^\s`"'“”<>()[\]*,;，。：]+/g;
const FILE_URL =
  /^(?:https?:\/\/[^/]+\/([^/]+\/[^/]+)\/(?:blob|tree|raw)|https:\/\/raw\.githubusercontent\.com\/([^/]+\/[^/]+)(?:\/refs\/heads)?|(?:\.\.\/)+(?:blob|tree))\/[^/]+\/(.+)/;
const PLAN_NAME = /(?:^|[/_.-])(?:prds?|plans?|tasks|stories|specs?|openspec)(?:[/_.-]|$)|ralph\.json$/i;
const PLAN_EXTENSION = /\.(?:md|markdown|jsonl?|ya?ml|txt)$/i;
const NEVER_A_PLAN = /(?:^|\/)(?:readme|changelog|contributing|agents|claude)\.md$/i;

/**
 * All that may stand beside a path for the issue to mean "carry this out". One other word, as in "Delete docs/prd.md",
 * leaves the reading to the planner.
 */
const POINTING_WORDS = new Set(
  [
    "implement build execute run do follow work on through from please thanks ralph",
    "the this all plan prd spec overview description user stories tasks file is are in at here",
    "implementa implementar implemente ejecuta ejecutar por favor implémenter implémente implementiere umsetzen bitte",
    "реализуй реализовать выполни план 实现 请实现 执行 请执行 を実装 を実装して を実装してください 実装 구현",
  ].flatMap((words) => words.split(" ")),
);

/** The paths in a text, in order: bare, in backticks, linked, or as the address of a file in `repository`. */
export function namedPaths(text: string, repository: string): NamedPath[] {
  return [...text.matchAll(TOKEN)].flatMap((match) => pathIn(match, repository) ?? []);
}

/** The one path of a body that says nothing else. A link to a line or a section is about that part of the file. */
export function onlyPointer(lines: readonly Line[], repository: string): NamedPath | undefined {
  const said = lines.filter(({ kind, text }) => kind !== "blank" && !/^(?:```|~~~)/.test(text));
  const [only, ...others] = saying(said.map(({ text }) => text).join("\n"));
  if (!only || others.length > 0 || /.#/.test(only[0])) return undefined;
  const label = /^\[(.*)\]\(/.exec(only[0])?.[1] ?? "";
  return saying(label).every((word) => pathIn(word, repository)) ? pathIn(only, repository) : undefined;
}

/** The words and paths that do more than point. */
function saying(text: string): RegExpMatchArray[] {
  return [...text.matchAll(TOKEN)].filter(([word]) => {
    const letters = /[\p{L}\d](?:.*[\p{L}\d])?/u.exec(word.toLowerCase())?.[0];
    return letters && !POINTING_WORDS.has(letters);
  });
}

function pathIn(match: RegExpMatchArray, repository: string): NamedPath | undefined {
  const word = (match[1] ?? match[2] ?? match[0]).replace(/(?<![.:!?/])[.:!?]+$/, "").replace(/^@(?=.*\/)/, "");
  const [, onSite, onRawSite, inUrl] = FILE_URL.exec(word) ?? [];
  const holder = (onSite ?? onRawSite)?.toLowerCase();
  if (inUrl ? holder && !repository.toLowerCase().endsWith(`/${holder}`) : word.includes("://")) return undefined;
  const path = decodePath((inUrl ?? word).replace(/[#?].*/, ""))
    .replaceAll("\\", "/")
    .replace(/^\.?\/|\/$/g, "");
  const isNamedAsPlan = PLAN_NAME.test(path);
  const isFolder = !/\.\w+$/.test(path) && word.includes("/");
  if (NEVER_A_PLAN.test(path) || !(PLAN_EXTENSION.test(path) || (isFolder && path))) return undefined;
  const parts = path.split("/");
  return { paths: inUrl ? parts.slice(0, 4).map((_, at) => parts.slice(at).join("/")) : [path], isNamedAsPlan };
}
