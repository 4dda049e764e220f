import { expect, test } from "vitest";
import { withInlineTests } from "../../src/proof/inline-tests.ts";

const file = (code, expected) => `// é #[test]
pub fn total() -> &'static str { "${code} }" }

/// Checks.
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::total(), r#"${expected} {"#); }
}

#[cfg(not(test))]
fn live() { ${code}(); }

mod inner {
    fn helper() { ${code}(); }
    #[tokio::test]
    async fn nested() { ${expected}(); }
}
`;

test("the code stays and the tests are replaced, in nested modules too", async () => {
  expect(await withInlineTests(file("old", "before"), file("fresh", "after"))).toBe(file("old", "after"));
});

test("a file that has the same tests is given back as it is", async () => {
  expect(await withInlineTests(file("old", "same"), `fn more() {}\n${file("fresh", "same")}`)).toBe(
    file("old", "same"),
  );
});

test("tests are added to a file that has none, and taken from one that should have none", async () => {
  const [code, tests] = ["fn a() {}\n", "#[cfg(all(test, unix))]\nmod tests;"];
  expect(await withInlineTests(code, `fn b() {}\n${tests}`)).toBe(`${code}\n${tests}\n`);
  expect(await withInlineTests(code + tests, "fn b() {}")).toBe(code);
});

test("a file that is only for tests is replaced whole", async () => {
  expect(await withInlineTests("#![cfg(test)]\nfn a() {}", "#![cfg(test)]\nfn b() {}")).toBe(
    "#![cfg(test)]\nfn b() {}",
  );
});
