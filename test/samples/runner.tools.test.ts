import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";
import { scratch } from "../sandbox/scene.ts";

const patience = { timeout: 120_000 };

test("`prepare` runs once, outside isolation, and what it installs works inside, as does a check from AGENTS.md", async () => {
  const folder = scratch();
  mkdirSync(join(folder, "tool/bin"), { recursive: true });
  const prepare = `cat README.md >>"${folder}/ran"; cp greet "${folder}/tool/bin"; echo "${folder}/tool/bin" >>"$GITHUB_PATH"; echo WORD=Hello >>"$GITHUB_ENV"`;
  const world = await scene('greet >"$RALPH_STORY.txt"', {
    config: { isolation: true, prepare, env: ["WORD"], gates: undefined },
    files: {
      "README.md": "base\n",
      greet: '#!/bin/sh\necho "$WORD"\n',
      "AGENTS.md": "Check your work with `./test.sh`.",
      "test.sh": "#!/bin/sh\ngreet\n",
    },
  });
  world.labelled("Shop", prdOf("Cart", "Tax"));
  const { head } = await world.readyPull(patience);
  expect(world.repo.file("US-002.txt", head)).toBe("Hello\n");
  expect(world.savedRun().train.verdict.results).toMatchObject([{ name: "./test.sh", output: "Hello" }]);
  expect(readFileSync(join(folder, "ran"), "utf8")).toBe("base\n");
});

test("a failing `prepare` is shown before anything is spent", async () => {
  const world = await scene(WRITE_FILE, { config: { prepare: "echo no such package; exit 3" } });
  const { body } = await world.commentOn(world.labelled("Shop", prdOf("Cart")), /exit code 3/);
  expect(body).toContain("no such package");
  expect(world.savedRun().stories[0].attempts).toEqual([]);
});

test("with `docker: true` the gates reach the socket, and agents do not", async () => {
  const socket = join(scratch(), "socket");
  const engine = createServer((connection) => connection.end("engine"));
  await once(engine.listen(socket), "listening");
  chmodSync(socket, 0o660);
  onTestFinished(() => void engine.close());
  const world = await scene('{ echo "host: $DOCKER_HOST"; ls /var/run; } >seen.txt; true', {
    config: {
      isolation: true,
      docker: true,
      gates: { test: `node -e 'net.connect(process.env.DOCKER_HOST.slice(7)).pipe(process.stdout)'` },
    },
    machine: { env: { DOCKER_HOST: `unix://${socket}` } },
  });
  world.labelled("Shop", prdOf("Cart"));
  const { head } = await world.readyPull(patience);
  expect(world.savedRun().train.verdict.results).toMatchObject([{ ok: true, output: "engine" }]);
  expect(world.repo.file("seen.txt", head)).toBe("host: \n");
});
