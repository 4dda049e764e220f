import { posix } from "node:path";
import { distance } from "fastest-levenshtein";

export const HOW_TO_CITE =
  'Cite a test as "path::name", with the path from the repository\'s root and the name as its runner reports it; ' +
  'suites, classes, modules or parent tests may come before it, as in "path::suite::name". ' +
  "For a table, name one row, or give the name that its rows share or are made from.";

const SEPARATOR = /::| [>›] /;
const PLACEHOLDER = /%[\w#$]|\$\{[^}]*\}|\$[\w.]+/;
const MOST_SUGGESTIONS = 8;

/** Reads `path`, `path::name` or `path::suite::name`. Nothing, for a path that leaves the repository. */
export function citedTest(test: string): { path: string; name: string[] } | undefined {
  const [file = "", ...name] = test.trim().split(SEPARATOR);
  const path = posix.normalize(file.trim().replace(/:\d+(?::\d+)?$/, ""));
  if (/^(?:\/|\.\.(?:\/|$))|\p{Cc}/u.test(path)) return undefined;
  return { path, name: tidy(name) };
}

/**
 * The tests that `wanted` names: a test, a suite around it, or both. Only when none is called exactly that is it
 * read as a runner may have respelled it, and then as the template of a table's names.
 */
export function testsCalled<Test extends { name: string[] }>(wanted: string[], tests: Test[]): Test[] {
  if (wanted.length === 0) return tests;
  const exact = wanted.join("::");
  const loose = spaced(wanted);
  const readings = [
    (span: string[]) => span.join("::") === exact || span.join("::").startsWith(`${exact}[`),
    (span: string[]) => spaced(span) === loose,
    (span: string[]) => fitsTemplate(spaced(span), wanted.join(" ").split(PLACEHOLDER).map(respelled)),
  ];
  for (const fits of readings) {
    const found = tests.filter(({ name }) => spansOf(name).some(fits));
    if (found.length > 0) return found;
  }
  return [];
}

export function closestNames(wanted: string[], names: string[][]): string[] {
  const gap = (name: string[]) => Math.min(...spansOf(name).map((span) => distance(spaced(span), spaced(wanted))));
  const ranked = names.map((name) => ({ text: name.join("::"), gap: gap(name) })).sort((a, b) => a.gap - b.gap);
  return [...new Set(ranked.map(({ text }) => text))].slice(0, MOST_SUGGESTIONS);
}

/** One spelling for the ways in which runners and reports join a name's parts. */
export function spaced(name: string[]): string {
  return respelled(name.join(" ")).trim();
}

function respelled(text: string): string {
  return text.replace(/(?:[\s_/>›]|::)+/g, " ");
}

function tidy(parts: string[]): string[] {
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** A name is split as a citation is, so that one that holds a separator still matches. */
function spansOf(name: string[]): string[][] {
  const parts = tidy(name.flatMap((part) => part.split(SEPARATOR)));
  return parts.flatMap((_, from) => parts.slice(from).map((_, more) => parts.slice(from, from + more + 1)));
}

function fitsTemplate(name: string, [first = "", ...rest]: string[]): boolean {
  const last = rest.pop();
  if (last === undefined || !name.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.slice(from).endsWith(last);
}
