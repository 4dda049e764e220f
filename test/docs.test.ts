import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const TOPICS = readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));

function proseOf(path) {
  return readFileSync(join(ROOT, path), "utf8").replace(/^```.*?^```/gms, "");
}

function linksOf(path) {
  const found = proseOf(path)
    .replace(/`[^`\n]*`/g, "")
    .matchAll(/\]\(([^)\s]+)\)|\bsrc="([^"]+)"/g);
  return [...found].map(([, link, source]) => link ?? source).filter((link) => !URL.canParse(link));
}

/** As GitHub makes them from the headings. */
function anchorsOf(path) {
  return [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.each(["README.md", ...TOPICS])("the links and anchors in %s resolve", (page) => {
  const broken = linksOf(page).filter((link) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README's one headline figure is the performance page's", () => {
  const figuresIn = (page) => proseOf(page).match(/\*\*[\d.]+×\*\*/g);
  expect(figuresIn("README.md")).toEqual(figuresIn("docs/performance.md"));
});

test("the README leads to every page", () => {
  expect(linksOf("README.md")).toEqual(expect.arrayContaining(TOPICS));
});
