import { expect, test } from "vitest";
import { withDocTests } from "../../src/proof/doc-tests.ts";

const example = (mark, value) => ["```", `check(${value});`, "```"].map((line) => `${mark} ${line}`).join("\n");

const rust = (code, value) => `${example("//!", value)}

${example("///", value)}
#[inline]
pub fn total() -> ${code} { todo!() }

impl Cart {
    #[must_use]
    ${example("///", value + 1)}
    fn total(&self) { ${code}(); }
}

const TEXT: &str = "
${example("///", code)}";
`;

const python = (code, value) => `"""é
>>> shop()
${value}
"""
class Cart:
    @property
    def total(self):
        r'''
        >>> Cart().total
        ${value + 1}
        '''
        return """>>> ${code}"""
`;

test.each([
  ["a.rs", rust],
  ["a.py", python],
])("in %s the code stays and each item's examples are replaced", async (path, file) => {
  expect(await withDocTests(path, file("old", 1), file("fresh", 5))).toBe(file("old", 5));
});

test("examples follow their item when others are added above it", async () => {
  const documented = (name, value) => `${example("///", value)}\nfn ${name}() {}\n`;
  expect(await withDocTests("a.rs", documented("b", 7) + documented("a", 2), documented("a", 1))).toBe(
    documented("b", 7) + documented("a", 1),
  );
});

test("an edit of the words around an example is no change of a check", async () => {
  const file = (words) => `def a():\n    """${words}\n\n    >>> a()\n    1\n\n    ${words}\n    """\n`;
  expect(await withDocTests("a.py", file("New."), file("Old."))).toBe(file("New."));
});
