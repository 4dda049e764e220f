import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

describe("what setup built from the sources", () => {
  const files = { ".gitignore": "dist/\nnode_modules/\n", "src/a.txt": "good\n", "src/b.txt": "good\n" };
  const gates = { test: "! grep -r bad dist" };
  const manifest = (scripts) => ({
    "package.json": JSON.stringify({ name: "shop", version: "1.0.0", scripts }),
    "package-lock.json": JSON.stringify({ name: "shop", lockfileVersion: 3, packages: { "": { name: "shop" } } }),
  });
  const install = "npm ci --offline --no-audit";

  test.each([
    ["a changed file", "cp -R src dist", "src/a.txt"],
    ["a new file", "cp -R src dist", "src/more/c.txt"],
    ["a file that npm's prepare script reads", install, "src/a.txt"],
  ])("is built again for %s, whose story takes the blame", async (_, setup, path) => {
    const p = project({
      plan: prd({ A: [], B: ["A"], C: [] }),
      // C is still at work while B is judged, so that no check before then is the last.
      agent: `write; case $RALPH_STORY in
        B) [ $N = 1 ] || mark judged; mkdir -p src/more; echo bad > ${path};;
        C) for _ in $(seq 1000); do [ -e "$NOTES/judged" ] || sleep 0.02; done; [ -e "$NOTES/judged" ] || mark late;;
      esac`,
      config: { setup, gates, limits: { attempts: 2 } },
      files: { ...files, ...manifest({ prepare: "cp -R src dist" }) },
    });
    const { statuses } = await p.run();
    expect(statuses).toEqual({ A: "done", B: "blocked", C: "done" });
    expect(p.note("late")).toBeUndefined();
  });

  test("is up to date for the next story's agent, and for the gates", async () => {
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      agent: `write; cp dist/a.txt "$NOTES/seen-$RALPH_STORY"; echo better > src/a.txt`,
      config: { setup: "cp -R src dist", gates: { test: 'diff -r src dist || ! touch "$NOTES/stale"' }, parallel: 1 },
      files,
    });
    expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
    expect(p.note("seen-B")).toBe("better\n");
    expect(p.note("stale")).toBeUndefined();
  });

  test.each([install, `${install} && git status --short && git diff --quiet && git describe --always --dirty`])(
    "is nothing for `%s`, which runs once before the last check",
    async (setup) => {
      const p = project({
        plan: prd({ A: [], B: ["A"], C: ["B"] }),
        agent: `echo $RALPH_STORY | tee -a src/a.txt src/$RALPH_STORY.txt $RALPH_STORY.json`,
        config: { setup: `${setup} && mkdir -p node_modules && echo ran >> "$NOTES/setups"`, parallel: 1 },
        files: { ...files, ...manifest({}) },
      });
      expect((await p.run()).code).toBe(0);
      expect(p.note("setups")).toBe("ran\nran\n");
    },
  );
});

describe("a file that .gitattributes would rewrite", () => {
  function withAttributes(agent, attributes, contents) {
    const p = project({ agent, files: { "old.dat": contents }, config: { limits: { attempts: 1 } } });
    p.write({ ".gitattributes": `old.dat ${attributes}\n` });
    p.git("add", ".gitattributes");
    p.git("commit", "-qm", "Add attributes");
    return p;
  }
  const cases = [
    ["text eol=lf", "one\r\ntwo\r\n"],
    ["text eol=crlf", "one\r\ntwo\n"],
    ["ident", "$Id: 1234 $\n"],
    ["working-tree-encoding=UTF-16", Buffer.from("\uFEFFone\n", "utf16le")],
    ["filter=lfs", "not a pointer\n"],
  ];

  test.each(cases)("under %s is no work of an agent that does nothing", async (attributes, contents) => {
    const { statuses } = await withAttributes("touch old.dat", attributes, contents).run();
    expect(statuses).toEqual({ A: "blocked" });
  });

  test("stays out of a story's commit, though the agent commits everything", async () => {
    const p = withAttributes("write; touch old.dat; git add -A; git commit -qm all", ...cases[0]);
    expect(p.files((await p.run()).json.branch)).toEqual(["A.txt"]);
  });

  test("is the story's once the agent edits it", async () => {
    const p = withAttributes("printf 'three\\r\\n' >> old.dat", ...cases[0]);
    expect(p.git("show", `${(await p.run()).json.branch}:old.dat`)).toBe("one\ntwo\nthree");
  });

  test("is renormalised by a story that sets the attribute and asks for that", async () => {
    const agent = "echo '*.dat text' > .gitattributes; git add --renormalize .";
    const p = project({ agent, files: { "old.dat": "one\r\ntwo\r\n" } });
    expect(p.git("show", `${(await p.run()).json.branch}:old.dat`)).toBe("one\ntwo");
  });

  test("is not changed by the story after the one that dropped its attribute", async () => {
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      agent: "if [ $RALPH_STORY = A ]; then rm .gitattributes; else write; touch old.dat; fi",
      files: { ".gitattributes": "*.dat text eol=crlf\n", "old.dat": "one\n" },
      config: { parallel: 1 },
    });
    expect(p.files((await p.run()).json.branch)).toEqual([".gitattributes", "B.txt"]);
  });
});

describe("a file that the agent added by force", () => {
  const files = { ".gitignore": "*.log\n" };

  test.each([
    ["staged", "git add -f kept.log"],
    ["committed", "git add -f kept.log; git commit -qm keep"],
    ["staged in a compressed index", "git add -f kept.log; git update-index --index-version 4"],
    ["announced", "git add -f -N kept.log"],
  ])("and %s is kept", async (_, add) => {
    const p = project({ agent: `write; echo 1 | tee kept.log other.log; ${add}`, files });
    expect(p.files((await p.run()).json.branch)).toEqual(["A.txt", "kept.log"]);
  });

  test("is kept through a repair", async () => {
    const agent =
      "if [ $N = 1 ]; then touch broken; echo 1 > kept.log; git add -f kept.log; else git reset -q; rm broken; fi";
    const p = project({ agent, files });
    expect(p.files((await p.run()).json.branch)).toEqual(["kept.log"]);
  });

  test("is masked when it holds a credential", async () => {
    const token = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;
    const p = project({ agent: `write; [ $N = 2 ] || { echo ${token} > key.log; git add -f key.log; }`, files });
    expect(p.git("show", `${(await p.run()).json.branch}:key.log`)).toBe("***");
    expect(p.note("prompt-A-2")).toContain("key.log holds what looks like a credential");
  });

  test("is not what setup left and `git add -A` took along", async () => {
    const p = project({ agent: "write; git add -A", config: { setup: "echo 1 > installed" } });
    expect(p.files((await p.run()).json.branch)).toEqual(["A.txt"]);
  });

  test.each([
    ["a damaged index", "head -c 40 .git/index > cut; mv cut .git/index"],
    ["a folder that became a link", 'mkdir d; echo 1 > d/a.log; git add -f d; mv d "$NOTES"; ln -s "$NOTES/d" d'],
  ])("is not read through %s", async (_, act) => {
    const p = project({ agent: `write; ${act}`, files: { ".gitignore": "*.log\n/d\n" } });
    expect(p.files((await p.run()).json.branch)).toEqual(["A.txt"]);
  });
});

describe("the formatter", () => {
  // The project's own copy of Prettier is one that writes capitals.
  const prettier = `#!/bin/sh\nshift 2; for f; do tr a-z A-Z < "$f" > "$TMPDIR/f"; cat "$TMPDIR/f" > "$f"; done\n`;
  function formatted(agent, files, config = {}) {
    const setup = "mkdir -p node_modules/.bin; install tool node_modules/.bin/prettier";
    return project({ agent, config: { setup, ...config }, files: { ".prettierrc": "{}", tool: prettier, ...files } });
  }

  test("touches the files that the project keeps formatted, and new ones like them", async () => {
    const p = formatted("echo new | tee -a README.md NEWS.md src/a.js src/b.js vendor/c.js first.css", {
      "README.md": "generated\n",
      "src/a.js": "OLD\n",
      "vendor/lib.js": "theirs\n",
    });
    const { branch } = (await p.run()).json;
    expect(Object.fromEntries(p.files(branch).map((path) => [path, p.git("show", `${branch}:${path}`)]))).toEqual({
      "README.md": "generated\nnew",
      "NEWS.md": "new",
      "first.css": "new",
      "src/a.js": "OLD\nNEW",
      "src/b.js": "NEW",
      "vendor/c.js": "new",
    });
  });

  test.each([
    ["detected", {}],
    ["configured", { format: 'prettier - - "$@"' }],
  ])("that is %s never erases a story's change", async (_, config) => {
    const p = formatted("echo old > a.js", { "a.js": "OLD\n" }, config);
    const { json } = await p.run();
    expect(p.sessions()).toEqual(["implement A"]);
    expect(p.git("show", `${json.branch}:a.js`)).toBe("old");
  });

  test("never erases a repair that takes its work back", async () => {
    const p = formatted("echo new > README.md", { "README.md": "OLD\n" }, { gates: { test: "! grep NEW README.md" } });
    expect((await p.run()).statuses).toEqual({ A: "done" });
    expect(p.sessions()).toEqual(["implement A", "repair A"]);
  });
});
