import * as z from "zod";
import { parseOverrides } from "../../config/parse.ts";
import { COMMANDS, commandFromWords } from "../../run/commands.ts";
import type { OutsideEvent } from "../../run/events.ts";
import { type Catalog, controlsOf } from "../catalog.ts";
import { refuse, type Start } from "../host.ts";
import * as schemas from "../schemas.ts";
import { detailOf, isStalled } from "../views.ts";
import { type Api, body, json, params, refusals, replies } from "./route.ts";

/** What these would answer in a comment, the API gives to GET requests. */
const READ_ONLY = ["status", "report", "prompt", "help"];

const words = z.string().trim().min(1);

const startRequest = z.strictObject({
  repository: words.optional().describe("owner/name; may be left out when there is only one"),
  issue: z.number().int().positive().optional(),
  path: words.optional().describe("A plan file or folder in the repository"),
  text: words.max(60_000).optional().describe("A goal or a whole plan. On GitHub it becomes an issue."),
  base: words.optional(),
  agent: words.optional(),
  model: words.optional(),
  parallel: z.number().optional(),
  limits: words.optional().describe('As in "attempts=2, usd=10"'),
  yolo: z.boolean().optional().describe("Skip questions and approval"),
});

const commandRequest = z.strictObject({
  name: z.enum(COMMANDS.map(({ name }) => name).filter((name) => !READ_ONLY.includes(name))),
  text: z.string().default("").describe("What would follow the name in a comment"),
  as: z
    .enum(["option", "text"])
    .optional()
    .describe("For `answer`: whether a number is an option's place, or the answer itself"),
  hash: z.string().optional().describe("For `approve`: the `proposal.hash` that you read"),
});

function sourceOf({ issue, path, text }: z.infer<typeof startRequest>): Start["source"] {
  const [source, other] = [issue && { issue }, path && { path }, text && { text }].filter(Boolean);
  return source && !other ? source : refuse(400, "Give exactly one of issue, path and text.");
}

export function commandRoutes(api: Api, catalog: Catalog): void {
  api.openapi(
    {
      method: "post",
      path: "/api/runs",
      summary: "Start a run, or continue the unfinished one of the same source",
      request: { body: body(startRequest) },
      responses: { 201: json(z.object({ id: z.string() })), ...refusals },
    },
    async (c) => {
      const request = c.req.valid("json");
      const source = sourceOf(request);
      const parsed = parseOverrides(request);
      if ("error" in parsed) refuse(400, parsed.error);
      const wanted = request.repository?.toLowerCase();
      const projects = await c.var.viewer.projects();
      const [project, other] = projects.filter(({ name }) => !wanted || name.toLowerCase() === wanted);
      if (!project) refuse(404, "There is no such repository.");
      if (other) refuse(400, "Name the repository, as owner/name.");
      const controls = await controlsOf(c.var.viewer, project);
      const id = await controls.start({ source, base: request.base, yolo: request.yolo, ...parsed });
      return c.json({ id: project.prefix + id }, 201);
    },
  );

  api.openapi(
    {
      method: "post",
      path: "/api/runs/{id}/commands",
      summary: "Give a run one of the commands that comments can give",
      request: { params, body: body(commandRequest) },
      responses: replies(schemas.runDetail),
    },
    async (c) => {
      const { viewer } = c.var;
      const { name, text, hash, as } = c.req.valid("json");
      const { project, run, controls } = await catalog.findToChange(viewer, c.req.valid("param").id);
      const parsed = commandFromWords(name, text);
      if ("error" in parsed) refuse(400, parsed.error);
      if (name === "approve" && !hash) refuse(400, "Send the hash of the proposal that you approve.");
      const event: OutsideEvent =
        name === "resume" && isStalled(project, run)
          ? { type: "timePassed" }
          : {
              type: "commanded",
              by: viewer.login,
              command: parsed.command.name === "answer" ? { ...parsed.command, as } : parsed.command,
              hash,
            };
      const refusal = await controls.record(run.id, event);
      if (refusal) refuse(409, refusal);
      return c.json(detailOf(project, (await catalog.find(viewer, c.req.valid("param").id)).run, true), 200);
    },
  );
}
