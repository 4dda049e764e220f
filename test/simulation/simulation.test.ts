import { expect, test } from "vitest";
import { runSchedule } from "./schedule.ts";

const BATCH = 18;

test("a seed replays exactly", async () => {
  expect(await runSchedule(1)).toEqual(await runSchedule(1));
});

test.each([1, 19])(
  "from seed %i, under crashes, races and unreliable events every run ends, with nothing lost, doubled or unverified",
  async (first) => {
    let crashes = 0;
    for (let seed = first; seed < first + BATCH; seed++) {
      const result = await runSchedule(seed).catch((error) =>
        expect.fail(`npm run simulate -- 1 ${seed}\n${error.stack}`),
      );
      crashes += result.crashes;
    }
    expect(crashes).toBeGreaterThan(BATCH);
  },
);
