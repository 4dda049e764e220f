import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";

const CONFIG = ".github/ralph.yml";

function mistyped() {
  const p = project({ config: { gates: { test: "treu" } } });
  const text = readFileSync(join(p.folder, CONFIG), "utf8");
  return { p, text, mended: text.replace("treu", "exit 0") };
}

test("resume takes a mended config, and says so", async () => {
  const { p, mended } = mistyped();
  await p.run();
  p.write({ [CONFIG]: mended });

  expect((await p.ralph("resume")).stdout).toContain(`now uses the config in ${CONFIG}`);
  expect((await p.ralph("run", "--json")).statuses).toEqual({ A: "done" });
});

test("resume reads the file that --config named, and not the checkout's", async () => {
  const { p, text, mended } = mistyped();
  p.write({ "other.yml": text });
  await p.run("--config", "other.yml");
  p.write({ "other.yml": mended, [CONFIG]: "gatez: {}" });

  expect((await p.ralph("resume")).stdout).toMatch(/now uses the config in \S*other\.yml/);
});
