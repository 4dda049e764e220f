import * as z from "zod";
import type { Attempt, Run, Work } from "../../run/run.ts";
import { allAttempts } from "../../run/status.ts";
import { findChange, landingOf } from "../../run/stories.ts";
import type { Catalog } from "../catalog.ts";
import { type Project, refuse } from "../host.ts";
import * as schemas from "../schemas.ts";
import { attemptsOf } from "../views.ts";
import { type Api, pageOf, pageSchema, paging, params, replies } from "./route.ts";

const LONGEST_DIFF = 1_000_000;

const attemptParams = params.extend({ attempt: z.string() });

function attemptIn(run: Run, id: string): Attempt {
  return allAttempts(run).find((attempt) => attempt.id === id) ?? refuse(404, "There is no such attempt.");
}

async function diffOf(project: Project, work: Work | undefined): Promise<schemas.Diff> {
  if (!work || work.start === work.commit) return { diff: "", note: "No change has been recorded." };
  const diff = await project.diff(work);
  if (diff === undefined) return { diff: "", note: "The commits of this change are no longer kept." };
  if (diff.length <= LONGEST_DIFF) return { diff };
  const note = `This is only the start. For all of it, run: git diff ${work.start} ${work.commit}`;
  return { diff: diff.slice(0, LONGEST_DIFF), note };
}

export function attemptRoutes(api: Api, catalog: Catalog): void {
  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/attempts",
      summary: "List attempts, oldest first",
      request: { params, query: paging.extend({ story: z.string().optional(), outcome: z.string().optional() }) },
      responses: replies(pageSchema(schemas.attempt)),
    },
    async (c) => {
      const { story, outcome, ...page } = c.req.valid("query");
      const { run } = await catalog.find(c.var.viewer, c.req.valid("param").id);
      const matching = attemptsOf(run).filter(
        (attempt) => (!story || attempt.story === story) && (!outcome || attempt.outcome === outcome),
      );
      return c.json(pageOf(matching, page), 200);
    },
  );

  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/attempts/{attempt}/transcript",
      summary: "An attempt's prompt and log",
      request: { params: attemptParams },
      responses: replies(schemas.transcript),
    },
    async (c) => {
      const { project, run } = await catalog.find(c.var.viewer, c.req.valid("param").id);
      return c.json(await project.transcript(run, attemptIn(run, c.req.valid("param").attempt)), 200);
    },
  );

  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/attempts/{attempt}/diff",
      summary: "What an attempt changed",
      request: { params: attemptParams },
      responses: replies(schemas.diff),
    },
    async (c) => {
      const { project, run } = await catalog.find(c.var.viewer, c.req.valid("param").id);
      const { start, commit } = attemptIn(run, c.req.valid("param").attempt);
      return c.json(await diffOf(project, commit ? { start, commit } : undefined), 200);
    },
  );

  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/diff",
      summary: "What has landed, or one story's change",
      request: { params, query: z.object({ story: z.string().optional() }) },
      responses: replies(schemas.diff),
    },
    async (c) => {
      const { project, run } = await catalog.find(c.var.viewer, c.req.valid("param").id);
      const { story: id } = c.req.valid("query");
      if (!id)
        return c.json(await diffOf(project, { start: run.base.merged ?? run.base.commit, commit: run.head }), 200);
      const story = findChange(run, id) ?? refuse(404, "There is no such story.");
      return c.json(await diffOf(project, landingOf(story) ?? story.work), 200);
    },
  );
}
