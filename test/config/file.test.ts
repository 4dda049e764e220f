import { describe, expect, onTestFinished, test } from "vitest";
import { stage } from "../github/stage.ts";
import { project } from "../support/project.ts";
import { serveDashboard } from "../web/served-app.ts";

const [YML, YAML] = [".github/ralph.yml", ".github/ralph.yaml"];
const CAP = "limits: {usd: 5}\n";
const BOTH = /both.*ralph\.yml.*ralph\.yaml/i;
const RUN = "/api/runs/acme~shop~issue-1-1";

async function dashboardOf(files) {
  const { github, app, start, maintainer } = await stage({ files });
  await start();
  const site = await serveDashboard(github, app);
  onTestFinished(site.close);
  return site.as(maintainer);
}

describe("a config named ralph.yaml", () => {
  const files = { [YML]: undefined, [YAML]: CAP };

  test("caps a run on GitHub", async () => {
    const { start, run } = await stage({ files });
    await start();
    expect((await run()).settings.limits.usd).toBe(5);
  });

  test("is named when it has a mistake", async () => {
    const { start } = await stage({ files: { ...files, [YAML]: "paralel: 2" } });
    expect((await start()).comments.map(({ body }) => body)).toEqual([expect.stringContaining(`${YAML}:1`)]);
  });

  test("is the one that the dashboard shows and offers for editing", async () => {
    const api = await dashboardOf(files);
    expect((await api.read(`${RUN}/config`)).text).toBe(CAP);
    expect((await api.read(`${RUN}/files`)).filter(({ role }) => role === "config")).toMatchObject([{ path: YAML }]);
  });

  test("gets no twin from the dashboard", async () => {
    const api = await dashboardOf(files);
    const reply = await api.put(`${RUN}/file`, { path: YML, text: "review: false\n", version: "absent" });
    expect(reply).toMatchObject({ status: 400, body: { error: expect.stringMatching(BOTH) } });
  });
});

describe("with both spellings", () => {
  const files = { [YAML]: CAP };

  test("no run starts on GitHub, and the issue is told why", async () => {
    const { start, run } = await stage({ files });
    expect((await start()).comments.map(({ body }) => body)).toEqual([expect.stringMatching(BOTH)]);
    expect(await run()).toBeUndefined();
  });

  test("no run starts in a terminal", async () => {
    expect(await project({ files }).run()).toMatchObject({ code: 2, stderr: expect.stringMatching(BOTH) });
  });

  test("the doctor reports a problem", async () => {
    const { json } = await project({ files }).ralph("doctor", "--offline", "--json");
    expect(json.findings).toContainEqual(
      expect.objectContaining({ check: "config", status: "problem", detail: expect.stringMatching(BOTH) }),
    );
  });
});
