import { expect, test } from "vitest";
import { hostsOf } from "../../src/agents/hosts.ts";
import { proxyFor } from "../../src/sandbox/network/dial.ts";
import { isLinkLocal, portsFor, servicesIn } from "../../src/sandbox/network/hosts.ts";

test.each([
  ["169.254.0.1", true],
  ["169.254.255.254", true],
  ["::ffff:169.254.1.1", true],
  ["fe80::1", true],
  ["febf::1", true],
  ["fd00:ec2::1", true],
  ["169.253.0.1", false],
  ["10.0.0.1", false],
  ["2001:db8::1", false],
  ["example.com", false],
])("%s is link-local: %s", (address, isSo) => {
  expect(isLinkLocal(address)).toBe(isSo);
});

test.each([
  ["example.com", "example.com", [22, 80, 443]],
  ["Example.COM:5432", "example.com", [5432]],
  ["example.com", "www.example.com", []],
  ["example.com:99999", "example.com", []],
  ["*.example.com", "a.b.example.com", [22, 80, 443]],
  ["*.example.com", "example.com", []],
  ["*.example.com", "badexample.com", []],
])("the rule %s opens %s on %j", (rule, host, ports) => {
  expect(portsFor([rule], host)).toEqual(ports);
});

test.each([
  [{ DATABASE_URL: "postgresql+psycopg://me:p@ss@db.example.com/shop" }, ["db.example.com:5432"]],
  [{ API: "https://api.example.com:8443/v1", NAME: "example.com" }, ["api.example.com:8443"]],
  [{ PGHOST: "postgres", PGPORT: "5433" }, ["postgres:5433"]],
])("the variables %j name the services %j", (env, services) => {
  expect(servicesIn(env)).toEqual(services);
});

test.each([
  [{ name: "claude" }, { AWS_ACCESS_KEY_ID: "id", AWS_REGION: "eu-west-1" }, "bedrock-runtime.eu-west-1.amazonaws.com"],
  [{ name: "opencode", model: "deepseek/deepseek-chat" }, { DEEPSEEK_API_KEY: "key" }, "api.deepseek.com"],
  [{ name: "codex", mcp: { docs: { url: "https://docs.example.com/mcp" } } }, {}, "docs.example.com"],
])("the agent %j with %j may reach %s", async (config, env, host) => {
  expect(await hostsOf(config, env, undefined, false)).toContain(host);
});

test.each([
  ["git.corp.test", "localhost, .corp.test", false],
  ["10.1.2.3", "10.0.0.0/8", false],
  ["11.1.2.3", "10.0.0.0/8,fd00::/8,10.0.0.0/99", true],
  ["example.com", "10.0.0.0/8", true],
])("%s with NO_PROXY=%s goes through the proxy: %s", (host, direct, isSo) => {
  expect(proxyFor(host, { HTTPS_PROXY: "proxy.test:3128", NO_PROXY: direct }) !== undefined).toBe(isSo);
});
