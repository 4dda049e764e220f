import * as z from "zod";
import { readEditedPlan } from "../../plan/written.ts";
import { basisOf, latestPlan } from "../../run/plan-view.ts";
import type { Catalog } from "../catalog.ts";
import { editFile, listFiles, readFile } from "../files.ts";
import { refuse } from "../host.ts";
import { planDocument } from "../plan-text.ts";
import * as schemas from "../schemas.ts";
import { type Api, body, params, replies } from "./route.ts";

const path = z.string().min(1).max(1000);
const { version } = schemas.document.shape;

const fileEdit = z.strictObject({
  path,
  text: z.string().nullable().describe("Null deletes the file"),
  version,
  message: z.string().trim().min(1).max(2000).optional().describe("The commit's message"),
});

export function documentRoutes(api: Api, catalog: Catalog): void {
  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/plan",
      summary: "The latest plan, as text",
      request: { params },
      responses: replies(schemas.plan),
    },
    async (c) => c.json(await planDocument(catalog, await catalog.find(c.var.viewer, c.req.valid("param").id)), 200),
  );

  api.openapi(
    {
      method: "put",
      path: "/api/runs/{id}/plan",
      summary: "Edit a plan that no repository file holds",
      request: { params, body: body(z.strictObject({ text: z.string(), version })) },
      responses: replies(schemas.plan),
    },
    async (c) => {
      const edit = c.req.valid("json");
      const found = await catalog.findToChange(c.var.viewer, c.req.valid("param").id);
      const { version, files } = await planDocument(catalog, found);
      if (files.length > 0) refuse(409, `This plan is in the repository. Edit the file ${files[0]} instead.`);
      if (edit.version !== version) refuse(409, "The plan has changed since you read it. Read it again, then edit.");
      const plan = readEditedPlan(latestPlan(found.run), edit.text, "plan");
      if ("error" in plan) refuse(400, plan.error);
      const refusal = await found.controls.record(found.id, {
        type: "planEdited",
        plan,
        prd: edit.text,
        basis: basisOf(found.run),
      });
      if (refusal) refuse(409, refusal);
      return c.json(await planDocument(catalog, await catalog.find(c.var.viewer, c.req.valid("param").id)), 200);
    },
  );

  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/config",
      summary: "The config that the run works with",
      request: { params },
      responses: replies(z.object({ text: z.string().describe("Empty when there was none") })),
    },
    async (c) => {
      const { project, run } = await catalog.find(c.var.viewer, c.req.valid("param").id);
      return c.json({ text: (await project.config(run)) ?? "" }, 200);
    },
  );

  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/files",
      summary: "List the plan's files, the specs, the agents' notes and the config",
      request: { params },
      responses: replies(z.array(schemas.fileEntry)),
    },
    async (c) => c.json(await listFiles(await catalog.find(c.var.viewer, c.req.valid("param").id)), 200),
  );

  api.openapi(
    {
      method: "get",
      path: "/api/runs/{id}/file",
      summary: "Read one of those files",
      request: { params, query: z.object({ path }) },
      responses: replies(schemas.document),
    },
    async (c) => {
      const found = await catalog.find(c.var.viewer, c.req.valid("param").id);
      return c.json(await readFile(found, c.req.valid("query").path), 200);
    },
  );

  api.openapi(
    {
      method: "put",
      path: "/api/runs/{id}/file",
      summary: "Add, change or delete one of those files, by a commit",
      request: { params, body: body(fileEdit) },
      responses: replies(z.object({ branch: z.string(), commit: z.string() })),
    },
    async (c) => {
      const found = await catalog.findToChange(c.var.viewer, c.req.valid("param").id);
      return c.json(await editFile(found, c.req.valid("json")), 200);
    },
  );
}
