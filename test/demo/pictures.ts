// Draws docs/images from the comments of a real run of the demo, with GitHub's style sheet.
//   npm run build:untracked && npx tsx test/demo/pictures.ts
// It needs an emoji font, and `chromium` on PATH or its path in CHROMIUM.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { marked } from "marked";
import { chromium } from "playwright-core";
import { projectPath, startWorld } from "../support/world.ts";
import { shop, withTick } from "./shop.ts";

const GITHUB_CSS = createRequire(import.meta.url).resolve("github-markdown-css/github-markdown-light.css");
const FRAME_CSS = `
  main { width: 760px; border: 1px solid #d1d9e0; border-radius: 6px; overflow: hidden; font-size: 14px }
  header { padding: 8px 16px; background: #f6f8fa; border-bottom: 1px solid #d1d9e0; font-family: "Noto Sans", sans-serif }
  .markdown-body { padding: 16px; font-size: 14px }`;

/** With one attempt for each story, the scripted agent's mistake blocks it until a retry. */
async function collectTexts() {
  const world = await startWorld({ files: shop.files, config: { ...shop.config, limits: { attempts: 1 } } });
  try {
    const issue = world.labelled(shop.title, shop.prd);
    const question = await world.commentOn(issue, /DECISION Q1/);
    await world.github.settled();
    const early = { status: issue.comments[0].body, decision: question.body };
    world.maintainer.editComment(question, withTick(question.body, 1));
    const blocked = (await world.commentOn(issue, /BLOCKED/)).body;
    world.maintainer.comment(issue, "/ralph retry");
    return { ...early, blocked, "pull-request": (await world.readyPull()).body };
  } finally {
    await world.close();
  }
}

/** Adds what GitHub does beyond Markdown: task lists, and links for mentions and references. */
function render(markdown: string) {
  return marked
    .parse(markdown, { async: false, breaks: true })
    .replace(/<li><input ([^>]*?)disabled=""/g, '<li class="task-list-item"><input class="task-list-item-checkbox" $1')
    .replace(/@maintainer/g, "<strong>$&</strong>")
    .replace(/(?<= )#\d+/g, '<a href="#">$&</a>');
}

const texts = await collectTexts();
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-lcd-text"] });
const page = await browser.newPage();
for (const [name, markdown] of Object.entries(texts)) {
  await page.setContent(`<!doctype html>
    <style>${readFileSync(GITHUB_CSS, "utf8")}${FRAME_CSS}</style>
    <main><header><b>ralph</b> commented</header><article class="markdown-body">${render(markdown)}</article></main>`);
  await page.locator("main").screenshot({ path: projectPath(`docs/images/${name}.png`) });
}
await browser.close();
