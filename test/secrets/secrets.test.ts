import fc from "fast-check";
import { expect, test } from "vitest";
import { redact } from "../../src/secrets/redact.ts";
import { secretsIn } from "../../src/secrets/values.ts";

test.each([
  [{ PGPASSWORD: " long-enough\n" }, ["long-enough"]],
  [{ MYSQL_PWD: "long-enough", PWD: "/home/someone/shop", OLDPWD: "/home/someone" }, ["long-enough"]],
  [{ API_KEY_FILE: "/run/secrets/key", TOKENIZERS_PARALLELISM: "false" }, []],
  [{ CACHE: "redis://:p%40ssw0rd!@cache:6379" }, ["p%40ssw0rd!", "p@ssw0rd!"]],
  [{ DATABASE_URL: "postgres://shop:abc@db/shop" }, ["shop:abc@"]],
])("the secrets in %j are %j", (env, secrets) => {
  expect(secretsIn(env)).toEqual(secrets);
});

test("each line of a key file is a secret by itself, as logs go line by line", () => {
  const body = "A1b2".repeat(16);
  expect(redact(body, secretsIn({ DEPLOY_KEY: `-----BEGIN KEY-----\n${body}\n-----END KEY-----` }))).toBe("***");
});

test.each(["postgres://shop:s3cret@db.example.com/shop", "redis://:s3cret@10.0.0.5", "https://me:s3cret@example.com"])(
  "the password in %s is masked",
  (url) => {
    expect(redact(url)).toBe(url.replace("s3cret", "***"));
  },
);

test.each([
  "postgres://shop:s3cret@localhost/shop",
  "postgres://shop:s3cret@127.0.0.1/shop",
  "postgres://shop:s3cret@db:5432/shop",
  "https://user:password@example.com",
  "https://me:$TOKEN@example.com",
  "https://me:{{ token }}@example.com",
  "https://example.com:8080/@someone",
])("%s is left as it is", (url) => {
  expect(redact(url)).toBe(url);
});

test("no string of a value holds a secret once it is redacted", () => {
  const secrets = fc.stringMatching(/^[\w$&"\\ -]{8,30}$/);
  fc.assert(
    fc.property(secrets, fc.string(), fc.string(), (secret, before, after) => {
      const { list } = redact({ list: [{ text: before + secret + after }] }, [secret]);
      expect(list[0].text).not.toContain(secret);
    }),
    { seed: 1, numRuns: 200 },
  );
});
