import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mergeFile } from "../../src/merge/merge.ts";

const SEEDED = { seed: 20_270_104, numRuns: 25 };

interface Format {
  item(name: string, value: string): string;
  file(items: string[]): string;
}

const lines = (items: string[]) => items.join("\n");
const FORMATS: Record<string, Format> = {
  "a.ts": {
    item: (name, value) => `// ${name}\nfunction ${name}() {\n  return "${value}";\n}`,
    file: (all) => `${lines(all)}\n`,
  },
  "a.js": {
    item: (name, value) => `  ${name}: {\n    is: "${value}",\n  }`,
    file: (all) => `x = {\n${all.join(",\n")}\n};\n`,
  },
  "a.py": {
    item: (name, value) => `    @a\n    def ${name}(self):\n        return "${value}"`,
    file: (all) => `class A:\n${lines(all)}`,
  },
  "a.go": {
    item: (name, value) => `func ${name}() {\n\tf("${value}")\n}`,
    file: (all) => `package p\n${lines(all)}\n`,
  },
  "a.rs": { item: (name, value) => `#[test]\nfn ${name}() {\n    f("${value}");\n}`, file: (all) => `${lines(all)}\n` },
  "a.css": { item: (name, value) => `.${name} {\n  content: "${value}";\n}`, file: (all) => `${lines(all)}\n` },
  "a.json": { item: (name, value) => `  "${name}": "${value}"`, file: (all) => `{\n${all.join(",\n")}\n}\n` },
  "a.yml": { item: (name, value) => `  ${name}:\n    is: ${value} # note`, file: (all) => `all:\n${lines(all)}\n` },
  "a.toml": { item: (name, value) => `[${name}]\nis = "${value}"`, file: (all) => `${all.join("\n\n")}\n` },
  "a.md": { item: (name, value) => `## ${name}\n\nIt is ${value}.`, file: (all) => `# All\n\n${all.join("\n\n")}\n` },
};

/** Items in one order, each of which is in the base or is added by a side. */
const histories = fc.record({
  owners: fc
    .array(fc.constantFrom("base", "ours", "theirs"), { minLength: 2, maxLength: 9 })
    .filter((owners) => owners.includes("base")),
  end: fc.constantFrom("\n", "\r\n"),
});

describe.each(Object.entries(FORMATS))("in %s", (path, { item, file }) => {
  const itemsOf = (owners: string[], ...sides: string[]) =>
    owners.flatMap((owner, at) => (owner === "base" || sides.includes(owner) ? item(`n${(at * 7) % 10}`, "same") : []));

  test("additions anywhere give a file of exactly the items of both, each side's in its order", async () => {
    await fc.assert(
      fc.asyncProperty(histories, async ({ owners, end }) => {
        const version = (side: string) => file(itemsOf(owners, side)).replaceAll("\n", end);
        const result = await mergeFile(path, {
          base: version("base"),
          ours: version("ours"),
          theirs: version("theirs"),
        });
        const place = (text: string) => result.text.indexOf(text.replaceAll("\n", end));
        const inOrder = (items: string[]) => items.toSorted((a, b) => place(a) - place(b));
        expect(result.text).toBe(file(inOrder(itemsOf(owners, "ours", "theirs"))).replaceAll("\n", end));
        for (const side of ["ours", "theirs"]) expect(inOrder(itemsOf(owners, side))).toEqual(itemsOf(owners, side));
      }),
      SEEDED,
    );
  });

  test("two definitions of one name are never merged, wherever they stand", async () => {
    await fc.assert(
      fc.asyncProperty(histories, fc.nat(9), fc.nat(9), async ({ owners }, here, there) => {
        const version = (side: string, at: number) => file(itemsOf(owners, side).toSpliced(at, 0, item("twice", side)));
        const versions = { base: file(itemsOf(owners)), ours: version("ours", here), theirs: version("theirs", there) };
        expect((await mergeFile(path, versions))?.text ?? "<<<<<<<").toContain("<<<<<<<");
      }),
      SEEDED,
    );
  });

  test("an item is never merged when one side edits it, and the other edits or removes it", async () => {
    await fc.assert(
      fc.asyncProperty(histories, fc.boolean(), async ({ owners }, removes) => {
        const version = (side: string) =>
          file([...itemsOf(owners, side), ...(side === "theirs" && removes ? [] : [item("last", side)])]);
        const result = await mergeFile(path, {
          base: version("base"),
          ours: version("ours"),
          theirs: version("theirs"),
        });
        expect(result?.text ?? "<<<<<<<").toContain("<<<<<<<");
      }),
      SEEDED,
    );
  });
});

test("statements that change one variable are never put in an order", async () => {
  const steps = fc.array(fc.constantFrom("x += 1", "x *= 2", "x = f(x)", "g(x)", "x.pop()", "return x"), {
    minLength: 1,
    maxLength: 3,
  });
  await fc.assert(
    fc.asyncProperty(steps, steps, async (ours, theirs) => {
      fc.pre(ours.join() !== theirs.join());
      const body = (added: string[]) =>
        `def f(x):\n${["start(x)", ...added, "end(x)"].map((line) => `    ${line}\n`).join("")}`;
      const result = await mergeFile("a.py", { base: body([]), ours: body(ours), theirs: body(theirs) });
      expect(result?.text ?? "<<<<<<<").toContain("<<<<<<<");
    }),
    SEEDED,
  );
});
