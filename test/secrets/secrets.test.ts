import fc from "fast-check";
import { expect, test } from "vitest";
import { credentialsIn } from "../../src/secrets/credentials.ts";
import { redact } from "../../src/secrets/redact.ts";
import { secretsIn } from "../../src/secrets/values.ts";

test.each([
  [{ PGPASSWORD: " long-enough\n" }, ["long-enough"]],
  [{ MYSQL_PWD: "long-enough", PWD: "/home/someone/shop", OLDPWD: "/home/someone" }, ["long-enough"]],
  [{ API_KEY_FILE: "/run/secrets/key", TOKENIZERS_PARALLELISM: "false" }, []],
  [{ CACHE: "redis://:p%40ssw0rd!@cache:6379" }, ["p%40ssw0rd!", "p@ssw0rd!"]],
  [{ DATABASE_URL: "postgres://shop:abc@db/shop" }, ["shop:abc@"]],
  [{ DATABASE_URL: "postgres://storefront:storefront@db/shop" }, ["storefront:storefront@"]],
  [{ DB_PASSWORD: "password", PGPASSWORD: "postgres", BROKER: "amqp://guest:guest@localhost" }, []],
  [{ KEYCLOAK_REALM: "customers", TOKENIZER: "bert-base-uncased", PROXY_BYPASS: "intranet.test" }, []],
  [{ GIT_CONFIG_KEY_0: "safe.directory", SECRET_NAME: "shop/database", TOKEN_URL: "https://id.test/token" }, []],
  [{ GOOGLE_APPLICATION_CREDENTIALS: process.execPath, SSH_KEY: "~/.ssh/id_ed25519" }, []],
  [{ AWS_SECRET_ACCESS_KEY: "/starts/with+a/slash", AWS_PROFILE: "production" }, ["/starts/with+a/slash"]],
  [{ DBPASS: "long-enough", AZURE_PAT: "also-enough" }, ["long-enough", "also-enough"]],
  [{ DB: "Server=db;User Id=storefront;Pwd=long-enough;" }, ["long-enough"]],
  [{ DB: "jdbc:postgresql://db/shop?password=long-enough&sslmode=verify-full" }, ["long-enough"]],
  [{ REMOTE: `https://${"0a".repeat(20)}@git.test/shop` }, ["0a".repeat(20)]],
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
  "http://localhost:3000?email=me@example.com",
  "postgres://shop:s3cret@host.docker.internal/shop",
  "postgres://shop:s3@cr.et@localhost/shop",
  "postgres://shop:YOUR_DB_PASSWORD@db.example.com/shop",
  "postgres://dbuser:secretpassword@db.example.com/shop",
  `GITHUB_TOKEN=ghp_${"x".repeat(36)}`,
  "SLACK_TOKEN=xoxb-your-token-here",
])("%s is left as it is", (url) => {
  expect(redact(url)).toBe(url);
});

test("a password with an @ in it is masked whole", () => {
  expect(redact("postgres://shop:s3@cret@db.example.com/shop")).toBe("postgres://shop:***@db.example.com/shop");
});

test("an AWS key is masked, and its name is kept", () => {
  expect(redact(`aws_secret_access_key = ${"aB3d".repeat(10)}`)).toBe("aws_secret_access_key = ***");
});

test.each([
  ["sk_live_", 24, true],
  ["rk_live_", 99, true],
  ["AIza", 35, true],
  ["GOCSPX-", 28, true],
  ["pk_live_", 24, false],
  ["AIza", 60, false],
])("%s and %i more characters is a key: %s", (start, length, isKey) => {
  const text = start + "aB3".repeat(40).slice(0, length);
  expect(redact(`"${text}"`)).toBe(`"${isKey ? "***" : text}"`);
});

test("a credential that a log repeats is found once", () => {
  expect(credentialsIn("postgres://shop:s3cret@db.example.com\n".repeat(3))).toHaveLength(1);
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
