import { expect, test } from "vitest";
import { startInternet } from "../support/internet.ts";
import { prdOf, scene, WRITE_FILE } from "./scene.ts";

const PATIENCE = { timeout: 120_000 };

function get(host) {
  return `node -e 'fetch("http://${host}/").then((it) => it.text()).then(console.log)'`;
}

async function isolated(agent, config) {
  const internet = await startInternet();
  const world = await scene(agent, { config: { isolation: true, ...config }, machine: { env: internet.env } });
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
