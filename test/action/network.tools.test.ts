import { readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { startInternet } from "../support/internet.ts";
import { prdOf, scene, WRITE_FILE } from "./scene.ts";

const PATIENCE = { timeout: 120_000 };

function get(host) {
  return `node -e 'fetch("http://${host}/").then((it) => it.text()).then(console.log)'`;
}

async function isolated(agent, config, { env, files } = {}) {
  const internet = await startInternet();
  const world = await scene(agent, {
    config: { isolation: true, ...config },
    files,
    machine: { env: { ...internet.env, ...env } },
  });
  return { world, issue: world.labelled("Shop", prdOf("Cart")), internet };
}

test("a later job still reaches the host that the base commit's gate contacted", async () => {
  const ask = `echo '{"status":"decision","question":"Which?"}' > "$RALPH_RESULT"`;
  const agent = `if [ -e asked ]; then ${get("fixtures.test")} > got.txt; else touch asked; ${ask}; fi`;
  const { world, issue } = await isolated(agent, { gates: { test: get("fixtures.test") } });
  await world.commentOn(issue, /DECISION Q1/, PATIENCE);
  await world.github.settled(PATIENCE);
  world.maintainer.comment(issue, "/ralph answer Q1 Any");
  const { head, body } = await world.readyPull(PATIENCE);
  expect(world.repo.file("got.txt", head)).toBe("fixtures.test answers\n");
  expect(body).not.toContain("Refused hosts");
});

test("a host that only a story's code asks for is refused, and named to its agent and in the pull request", async () => {
  const agent = `if [ $RALPH_KIND = repair ]; then grep -o 'network: .*' > told.txt; rm more.sh
    else ${WRITE_FILE}; cat > more.sh <<'END'
${get("stranger.test")}
END
fi`;
  const { world, internet } = await isolated(agent, { gates: { test: "[ ! -e more.sh ] || sh more.sh" } });
  const { head, body } = await world.readyPull(PATIENCE);
  expect(world.repo.file("told.txt", head)).toBe("network: [stranger.test]\n");
  expect(body).toMatch(/Refused hosts[\s\S]*\nnetwork: \[stranger\.test\]\n/);
  expect(internet.tunnels).not.toContain("stranger.test:80");
});

test("setup and a story reach a host on the port with which the base commit names it", async () => {
  const fetchIt = `${get("'$(cut -d/ -f3 .npmrc)'")} > got.txt`;
  const files = { ".npmrc": "registry=http://nexus.test:8081/\n" };
  const { world } = await isolated(fetchIt, { setup: `${fetchIt} && rm got.txt` }, { files });
  const { head } = await world.readyPull(PATIENCE);
  expect(world.repo.file("got.txt", head)).toBe("nexus.test:8081 answers\n");
});

test("a password that is looked up as a host is not named in the pull request", async () => {
  const agent = `${WRITE_FILE}; getent hosts "$DB_PASSWORD" stranger.test; true`;
  const { world } = await isolated(agent, { env: ["DB_PASSWORD"] }, { env: { DB_PASSWORD: "K3ep-Me-Out" } });
  expect((await world.readyPull(PATIENCE)).body).toContain("\nnetwork: [stranger.test]\n");
});

test.each([
  ["a listed host is reached", ["docs.test"], `${get("docs.test")} > got.txt`, /^docs\.test answers\n$/],
  [
    "open leaves a seat in the job's network",
    "open",
    "readlink /proc/self/ns/net > got.txt",
    readlinkSync("/proc/self/ns/net"),
  ],
])("with the key network, %s", async (_, network, agent, got) => {
  const { world } = await isolated(agent, { network });
  const { head } = await world.readyPull(PATIENCE);
  expect(world.repo.file("got.txt", head)).toMatch(got);
});
