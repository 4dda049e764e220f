import { expect, test } from "vitest";
import { LEASE_MS } from "../../src/run/leases.ts";
import { runOf, story } from "../report/runs.ts";
import { scene } from "./scene.ts";

const WEEKEND_MS = 3 * 24 * 3_600_000;

test.each([{ type: "timePassed" }, { type: "jobLost", job: "w" }])(
  "a worker whose death is noticed days later, by $type, is billed until the renewal that it missed",
  (event) => {
    const it = scene();
    it.start("A");
    it.at += WEEKEND_MS;
    it.tell(event);
    const [{ startedAt, endedAt }] = it.story("A").attempts;
    expect([it.run.usage.runner.minutes, it.run.holds]).toEqual([3, {}]);
    expect(endedAt - startedAt).toBeLessThan(LEASE_MS);
  },
);

test("a job that is run again keeps its lease when the old one expires", () => {
  const it = scene(runOf([story("A"), story("B")], { workers: 2 }));
  it.at += LEASE_MS / 2;
  it.join("again", "w");
  it.at += LEASE_MS / 2;
  it.tell({ type: "timePassed" });
  expect(it.run.leases.workers.map(({ id }) => id)).toEqual(["again"]);
});
