// The replay's agent, copied into each replayed repository beside code.json. It runs from the repository's root.
//   implement STORY   make the story's change to the files as they are
//   resolve           write each conflicted file with every built story in it
//   print PATH        print one file in that way
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const CONTEXTS = [400, 100, 25];

const [action, subject] = process.argv.slice(2);
const files = JSON.parse(readFileSync(new URL("code.json", import.meta.url), "utf8"));
const built = new Set(readdirSync("stories"));

function isThere([, addedBy, removedBy], stories) {
  return (addedBy === null || stories.has(addedBy)) && !stories.has(removedBy);
}

function render(pieces, stories) {
  return pieces.flatMap((piece) => (isThere(piece, stories) ? piece[0] : [])).join("");
}

function write(path, text) {
  if (text === "") return rmSync(path, { force: true });
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Each stretch of the file that differs once the stories are `next`, by its place in the file as it was. */
function editsOf(pieces, next) {
  const edits = [];
  let at = 0;
  for (const piece of pieces) {
    const [was, is] = [isThere(piece, built), isThere(piece, next)];
    if (was !== is && edits.at(-1)?.to !== at) edits.push({ from: at, to: at, text: "" });
    if (was) at += piece[0].length;
    if (was && !is) edits.at(-1).to = at;
    if (is && !was) edits.at(-1).text += piece[0];
  }
  return edits;
}

/** Where an edit of `expected` belongs in `found`, going by the text around it. */
function placeOf({ from, to }, expected, found) {
  for (const size of CONTEXTS)
    for (const [left, right] of [
      [size, size],
      [size, 0],
      [0, size],
    ]) {
      const start = Math.max(0, from - left);
      const context = expected.slice(start, to + right);
      const at = found.indexOf(context);
      if (at >= 0 && at === found.lastIndexOf(context)) return at + from - start;
    }
  return undefined;
}

/** A merge may have put two stories' additions in another order than the real run did. That order is kept. */
function changed(found, pieces, next) {
  const expected = render(pieces, built);
  if (found === expected || render(pieces, next) === "") return render(pieces, next);
  const edits = editsOf(pieces, next).map((edit) => ({ ...edit, at: placeOf(edit, expected, found) }));
  if (edits.some(({ at }) => at === undefined)) return render(pieces, next);
  return edits
    .sort((a, b) => b.at - a.at || b.from - a.from)
    .reduce((result, { at, from, to, text }) => result.slice(0, at) + text + result.slice(at + to - from), found);
}

if (action === "implement") {
  const next = new Set([...built, subject]);
  for (const [path, pieces] of Object.entries(files))
    if (pieces.some((piece) => isThere(piece, built) !== isThere(piece, next)))
      write(path, changed(existsSync(path) ? readFileSync(path, "utf8") : "", pieces, next));
} else if (action === "resolve") {
  const conflicted = execFileSync("git", ["diff", "--name-only", "-z", "--diff-filter=U"], { encoding: "utf8" });
  for (const path of conflicted.split("\0").filter(Boolean)) write(path, render(files[path], built));
} else process.stdout.write(render(files[subject], built));
