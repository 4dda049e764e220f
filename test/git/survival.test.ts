import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Repository } from "../../src/git/repository.ts";
import { survival } from "../../src/git/survival.ts";
import { project } from "../support/project.ts";

test.each([
  ["a deleted line", "one\ntwo\n", "one\n"],
  ["a change of order", "one\ntwo\n", "two\none\n"],
  ["a change of layout", "if (a) b;\n", "if (a) { b; }\n"],
  ["bytes that are no text", "\0\x01", "\0\x02"],
])("%s is held by its own commit, and not once it is reverted", async (_, before, after) => {
  const p = project({ files: { "a b.txt": before } });
  p.commit({ "a b.txt": after });
  p.git("revert", "--no-edit", "HEAD");
  const [reverted, commit, start] = p.git("rev-list", "HEAD").split("\n");
  const folder = join(dirname(p.folder), "copy");
  p.git("clone", "--quiet", "--bare", ".", folder);
  const author = { name: "Ralph", email: "ralph@example.com" };
  const repository = new Repository({ folder, env: p.env, remote: { url: p.folder }, author });
  const shares = await Promise.all([commit, reverted].map((tip) => survival(repository, { start, commit }, tip)));
  expect(shares).toEqual([1, 0]);
});
