import { expect, onTestFinished, test } from "vitest";
import { asRoot } from "../../src/sandbox/confine.ts";
import { openIsolatedSandbox } from "../../src/sandbox/isolated.ts";
import { execute } from "../../src/sandbox/trusted.ts";
import { env, scratch } from "../sandbox/scene.ts";
import { inTurn } from "../support/model/script.ts";
import { attempt, REAL_CLIS } from "./real-clis.ts";

const canBeRoot = (await execute(...asRoot("true"), { env }).catch(() => undefined))?.code === 0;

// Every pull request would list such a host.
test.runIf(canBeRoot).each(REAL_CLIS)(
  "$config.name works in a filtered seat, and is refused no host of its own",
  async (cli) => {
    const options = { root: scratch(), env, gateEnv: env, readable: [], hidden: [], network: { hosts: [], env: {} } };
    const sandbox = await openIsolatedSandbox(options);
    onTestFinished(() => sandbox.close());
    const seat = await sandbox.seat("agent", 0);
    const refused = [];
    const watched = { ...seat, run: (launch) => seat.run({ ...launch, onHost: (host) => refused.push(host) }) };
    // The filter takes a while over its first refusal, and a short session would end before it.
    const { ending } = await attempt(
      cli,
      inTurn({ shell: "getent hosts unlisted.test || :" }),
      { guardKeys: true },
      watched,
    );
    expect(ending).toEqual({ as: "finished" });
    expect(refused.filter((host) => !host.startsWith("unlisted.test"))).toEqual([]);
  },
);
