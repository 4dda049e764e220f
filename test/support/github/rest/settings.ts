import { type Call, counted, type Routes, route } from "./route.ts";

function named(call: Call, key: "secrets" | "variables", values: Record<string, string>) {
  const times = { created_at: call.repo.createdAt, updated_at: call.repo.createdAt };
  return counted(call, key, Object.entries(values), ([name, value]) => ({
    name,
    ...(key === "variables" && { value }),
    ...times,
  }));
}

const REPO = "/repos/{owner}/{repo}";

export const settingRoutes: Routes = {
  [`GET ${REPO}/actions/secrets`]: route("secrets:read", (call) => named(call, "secrets", call.repo.secrets), "admin"),
  [`GET ${REPO}/actions/organization-secrets`]: route("secrets:read", (call) => named(call, "secrets", {}), "admin"),
  [`GET ${REPO}/actions/variables`]: route(
    "actions_variables:read",
    (call) => named(call, "variables", call.repo.variables),
    "admin",
  ),
  [`GET ${REPO}/actions/organization-variables`]: route(
    "actions_variables:read",
    (call) => named(call, "variables", {}),
    "admin",
  ),
  [`GET ${REPO}/actions/permissions`]: route(
    "administration:read",
    ({ repo }) =>
      repo.allowedActions === "none" ? { enabled: false } : { enabled: true, allowed_actions: repo.allowedActions },
    "admin",
  ),
  [`GET ${REPO}/actions/permissions/workflow`]: route(
    "administration:read",
    ({ repo }) => ({
      default_workflow_permissions: "read",
      can_approve_pull_request_reviews: repo.actionsCanCreatePullRequests,
    }),
    "admin",
  ),
  // GitHub's "Permissions required for GitHub Apps": Administration, write. So only a person's `ralph init` calls it.
  [`PUT ${REPO}/actions/permissions/workflow`]: route(
    "administration:write",
    ({ repo, body }) => {
      repo.actionsCanCreatePullRequests = body.can_approve_pull_request_reviews ?? repo.actionsCanCreatePullRequests;
    },
    "admin",
  ),
};
