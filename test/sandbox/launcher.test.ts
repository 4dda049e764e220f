import fc from "fast-check";
import { quote } from "shell-quote";
import { expect, test } from "vitest";
import { launch } from "../../src/sandbox/launcher.ts";

const env = { PATH: process.env.PATH };

test("arguments and variables arrive exactly as given, whatever they hold", async () => {
  const word = fc.string({ unit: fc.constantFrom(..."a '\"\\$`\n;()*é!#") });
  await fc.assert(
    fc.asyncProperty(word, word, async (argument, VALUE) => {
      const { stdout } = await launch("sh", ["-c", 'printf "%s|%s" "$1" "$VALUE"', "sh", argument], {
        cwd: "/",
        env: { ...env, VALUE },
      });
      expect(stdout.toString()).toBe(`${argument}|${VALUE}`);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each(["sh", "bash"])("%s expands nothing in a quoted word, be it an argument or a variable", async (shell) => {
  const edges = [
    "",
    "~",
    "~root",
    "a:~",
    "a=~/b",
    "#a",
    "{a,b}",
    "{1..3}",
    "/*",
    "/[a-z]in",
    "C:\\a",
    "it's!",
    "'$0`:`",
  ];
  const unit = fc.constantFrom(..."aC:=~{,}[]*?^%!#&|<>;()$`\\'\" \t\r\n\u0001\u007f\u00a0\u2028é");
  const words = [...edges, ...fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 1, numRuns: 1000 })];
  const lines = words.map((word) => `export V=${quote([word])}; printf '%s\\0' ${quote([word])} "$V"`);
  const { stdout } = await launch(shell, ["-s"], { cwd: "/", env: { ...env, HOME: "/home" }, input: lines.join("\n") });
  expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words.flatMap((word) => [word, word]));
});

test("programs at once keep their own bytes, errors and codes, and leave no variable to the next", async () => {
  const inputs = [1, 2, 3].map((byte) => Buffer.alloc(200_000, byte).fill(0, 0, 9));
  const script = 'cat; echo "$N" >&2; exit "$N"';
  const results = await Promise.all(
    inputs.map((input, N) => launch("sh", ["-c", script], { cwd: "/", env: { ...env, N: String(N) }, input })),
  );
  expect(results.map(({ code, stdout, stderr }, at) => [code, stderr, stdout.equals(inputs[at])])).toEqual(
    [0, 1, 2].map((N) => [N, `${N}\n`, true]),
  );
  expect((await launch("sh", ["-c", 'printf %s "$N"'], { cwd: "/", env })).stdout).toHaveLength(0);
});

test("a missing folder or program, or a NUL, runs nothing", async () => {
  expect((await launch("echo", ["ran"], { cwd: "/no/such/folder", env })).stdout).toHaveLength(0);
  expect(await launch("no-such-program", [], { cwd: "/", env })).toMatchObject({ code: 127 });
  expect(await launch("echo", ["a\0b"], { cwd: "/", env })).toMatchObject({ code: 126 });
});
