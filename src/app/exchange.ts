import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import * as z from "zod";
import { WORKFLOW_PATH } from "../github/workflow.ts";
import { unless } from "../store/http.ts";
import type { Identity } from "./identity.ts";

/** What a worker needs in order to land stories and show them. Never `workflows`. */
const WORKER_PERMISSIONS = {
  actions: "write",
  checks: "write",
  contents: "write",
  issues: "write",
  pull_requests: "write",
} as const;

const id = z.string().regex(/^\d{1,15}$/);
const claimsSchema = z.object({
  repository: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  repository_id: id,
  run_id: id,
  run_attempt: id,
  check_run_id: id.optional(),
  workflow_ref: z.string(),
  ref: z.string(),
  event_name: z.string(),
});
type Claims = z.infer<typeof claimsSchema>;

interface Answer {
  status: 200 | 401 | 403;
  body: { token: string; expiresAt: string; login: string } | { error: string };
}

/** Trades the OIDC identity of a running Ralph job for a token to that job's repository. */
export function tokenExchange(
  identity: Identity,
  { issuer, audience }: { issuer: string; audience: string },
): (jwt: string) => Promise<Answer> {
  let keys: JWTVerifyGetKey | undefined;
  const key: JWTVerifyGetKey = async (header, token) => {
    keys ??= await issuerKeys(issuer);
    return keys(header, token);
  };
  return async (jwt) => {
    let payload: JWTPayload;
    try {
      const checks = { issuer, audience: [audience, `${audience}/`], algorithms: ["RS256"], requiredClaims: ["exp"] };
      ({ payload } = await jwtVerify(jwt, key, { ...checks, clockTolerance: 30 }));
    } catch (error) {
      const fault = verificationFault(error, { iss: issuer, aud: audience });
      if (!fault) throw error;
      return { status: 401, body: { error: fault } };
    }
    const { data, error } = claimsSchema.safeParse(payload);
    return data ? grant(identity, data) : refuse(String(error.issues[0]?.path[0]), "is missing or malformed");
  };
}

async function grant(identity: Identity, claims: Claims): Promise<Answer> {
  if (claims.event_name !== "workflow_dispatch") return refuse("event_name", "must be workflow_dispatch");
  const [owner = "", repo = ""] = claims.repository.split("/");
  const installed = await unless([404], identity.octokit.apps.getRepoInstallation({ owner, repo }));
  if (!installed)
    return refuse("repository", `is ${claims.repository}, where the App is not installed. Install it there`);

  const octokit = identity.installation(installed.data.id);
  const { data: repository } = await octokit.repos.get({ owner, repo });
  if (String(repository.id) !== claims.repository_id)
    return refuse("repository_id", `is not that of ${claims.repository}`);
  const ref = `refs/heads/${repository.default_branch}`;
  if (claims.ref !== ref) return refuse("ref", `must be ${ref}. Run the workflow from the default branch`);
  const workflow = `${claims.repository}/${WORKFLOW_PATH}@${ref}`;
  if (claims.workflow_ref !== workflow) return refuse("workflow_ref", `must be ${workflow}`);

  const run = await unless([404], octokit.actions.getWorkflowRun({ owner, repo, run_id: Number(claims.run_id) }));
  // A run that has one job at work and another waiting for a runner may still read "queued".
  if (!run || run.data.status === "completed") return refuse("run_id", "names no workflow run in progress");
  if (String(run.data.run_attempt) !== claims.run_attempt)
    return refuse("run_attempt", "names an attempt that is over");
  if (claims.check_run_id) {
    const request = octokit.actions.getJobForWorkflowRun({ owner, repo, job_id: Number(claims.check_run_id) });
    if ((await unless([404], request))?.data.status === "completed")
      return refuse("check_run_id", "names a job that is over");
  }

  const { data } = await identity.octokit.apps.createInstallationAccessToken({
    installation_id: installed.data.id,
    repository_ids: [repository.id],
    permissions: WORKER_PERMISSIONS,
  });
  return { status: 200, body: { token: data.token, expiresAt: data.expires_at, login: identity.login } };
}

function refuse(claim: string, fault: string): Answer {
  return { status: 403, body: { error: `The OIDC claim "${claim}" ${fault}.` } };
}

/** Nothing when the token may be sound and the issuer's keys could not be read. */
function verificationFault(error: unknown, expected: Record<string, string>): string | undefined {
  if (error instanceof errors.JWTClaimValidationFailed || error instanceof errors.JWTExpired) {
    const wanted = expected[error.claim];
    return `The OIDC claim "${error.claim}" ${wanted ? `must be ${wanted}` : "is not valid at this time"}.`;
  }
  const unsigned = [
    errors.JWSInvalid,
    errors.JWTInvalid,
    errors.JWSSignatureVerificationFailed,
    errors.JWKSNoMatchingKey,
    errors.JOSEAlgNotAllowed,
    errors.JOSENotSupported,
  ].some((kind) => error instanceof kind);
  return unsigned ? `The bearer token does not carry a signature of ${expected.iss}.` : undefined;
}

async function issuerKeys(issuer: string): Promise<JWTVerifyGetKey> {
  const reply = await fetch(`${issuer}/.well-known/openid-configuration`, { signal: AbortSignal.timeout(10_000) });
  if (!reply.ok) throw new Error(`The OIDC issuer ${issuer} answered ${reply.status}. Check RALPH_OIDC_ISSUER.`);
  return createRemoteJWKSet(new URL(z.object({ jwks_uri: z.url() }).parse(await reply.json()).jwks_uri));
}
