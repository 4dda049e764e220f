import type { components } from "@octokit/openapi-webhooks-types";
import type { Comment, Person } from "./comments.ts";

export type Webhook = components["schemas"];
type IssueField = "number" | "node_id" | "title" | "body" | "state" | "labels" | "updated_at";

/** The parts of GitHub's objects that Ralph reads. Webhooks and the API agree on them. */
export type Issue = Pick<Webhook["issue"], IssueField> & { user: Person | null; pull_request?: object };
export type Pull = Issue & Pick<Webhook["pull-request"], "head" | "base">;
export type Review = Pick<Webhook["webhooks_review"], "id" | "body" | "state"> & { user: Person | null };

/** Each event has only some of these. */
export type Payload = Partial<
  Pick<Webhook["webhook-issues-edited"], "sender" | "repository" | "label" | "changes"> &
    Pick<Webhook["webhook-check-run-completed"], "check_run"> &
    Pick<Webhook["webhook-status"], "state" | "sha"> &
    Pick<Webhook["webhook-workflow-run-completed"], "workflow_run"> &
    Pick<Webhook["webhook-push"], "ref" | "deleted">
> & { action?: string; issue?: Issue; comment?: Comment; pull_request?: Pull; review?: Review };
