import { canSee, demand, demandAuthorOr } from "./auth/permissions.ts";
import { type RefUpdate, updateRefs } from "./git/update-refs.ts";
import { threadsOf } from "./issues.ts";
import { issueUrl } from "./present/issues.ts";
import { setDraft } from "./pulls.ts";
import { found, Refusal } from "./refusal.ts";
import type { Endpoint, Incoming } from "./server.ts";
import { type Account, type Authored, type Credential, type Issue, isPull, type Scene, type State } from "./state.ts";

const WRITTEN = `id: ID! body: String! author: Actor editor: Actor
  createdAt: DateTime! updatedAt: DateTime! lastEditedAt: DateTime`;
const THREAD = `${WRITTEN} number: Int! title: String! url: URI! closed: Boolean!`;

// Every type and field here has the same name and type in GitHub's schema.
const SCHEMA = `
scalar DateTime
scalar URI
scalar GitObjectID
scalar GitRefname
interface Node { id: ID! }
interface Actor { login: String! }
type User implements Actor { login: String! databaseId: Int }
type Bot implements Actor { login: String! databaseId: Int }
type Issue implements Node { ${THREAD} }
type IssueComment implements Node { ${WRITTEN} }
type PullRequest implements Node { ${THREAD} isDraft: Boolean! }
union IssueOrPullRequest = Issue | PullRequest
type Repository {
  issue(number: Int!): Issue
  pullRequest(number: Int!): PullRequest
  issueOrPullRequest(number: Int!): IssueOrPullRequest
}
type Query { repository(owner: String!, name: String!): Repository node(id: ID!): Node }
input MarkPullRequestReadyForReviewInput { pullRequestId: ID! clientMutationId: String }
input ConvertPullRequestToDraftInput { pullRequestId: ID! clientMutationId: String }
type MarkPullRequestReadyForReviewPayload { pullRequest: PullRequest clientMutationId: String }
type ConvertPullRequestToDraftPayload { pullRequest: PullRequest clientMutationId: String }
input RefUpdate { name: GitRefname! afterOid: GitObjectID! beforeOid: GitObjectID force: Boolean = false }
input UpdateRefsInput { repositoryId: ID! refUpdates: [RefUpdate!]! clientMutationId: String }
type UpdateRefsPayload { clientMutationId: String }
type Mutation {
  updateRefs(input: UpdateRefsInput!): UpdateRefsPayload
  markPullRequestReadyForReview(input: MarkPullRequestReadyForReviewInput!): MarkPullRequestReadyForReviewPayload
  convertPullRequestToDraft(input: ConvertPullRequestToDraftInput!): ConvertPullRequestToDraftPayload
}`;

const ERROR_TYPES = { 403: "FORBIDDEN", 404: "NOT_FOUND", 422: "UNPROCESSABLE" };

let schema: import("graphql").GraphQLSchema | undefined;

export function graphqlEndpoint(state: State, request: Incoming): Endpoint | undefined {
  if (request.method !== "POST" || !/^(\/api)?\/graphql$/.test(request.url.pathname)) return undefined;
  const handle = async (credential: Credential) => {
    if (credential.kind === "anonymous" || credential.kind === "app") throw new Refusal(401, "Requires authentication");
    // Loaded on first use, to keep starting quick.
    const { buildSchema, graphqlSync } = await import("graphql");
    schema ??= buildSchema(SCHEMA);
    const { query: source, variables: variableValues } = request.json;
    const result = graphqlSync({ schema, source, variableValues, rootValue: resolvers(state, credential) });
    const errors = result.errors?.map((error) => {
      const cause = error.originalError;
      if (!(cause instanceof Refusal)) state.violations.push(`GraphQL: ${error.message}`);
      const type = cause instanceof Refusal ? ERROR_TYPES[cause.status] : undefined;
      return { type, ...error.toJSON() };
    });
    return { status: 200, body: { data: result.data, errors } };
  };
  return { route: "POST /graphql", handle };
}

/** Unlike REST, GraphQL leaves `[bot]` off a login. */
function actorNode({ id, login, type }: Account) {
  return { __typename: type, login: login.replace("[bot]", ""), databaseId: id };
}

function writtenNode({ user, createdAt, updatedAt, lastEdit, body }: Authored & { body: string | null }) {
  const edit = lastEdit && { lastEditedAt: lastEdit.at, editor: actorNode(lastEdit.by) };
  return { body: body ?? "", author: actorNode(user), createdAt, updatedAt, ...edit };
}

function nodeId(issue: Issue) {
  return `${isPull(issue) ? "PR" : "I"}_${issue.id}`;
}

function threadNode(scene: Scene, issue: Issue) {
  demand(scene, isPull(issue) ? "pull_requests" : "issues", "read");
  const { number, title } = issue;
  const kind = isPull(issue) ? { __typename: "PullRequest", isDraft: issue.draft } : { __typename: "Issue" };
  const closed = issue.state === "closed";
  return { ...writtenNode(issue), ...kind, id: nodeId(issue), number, title, closed, url: issueUrl(scene, issue) };
}

function resolvers(state: State, credential: Credential & { account: Account }) {
  const scenes = [...state.repos.values()]
    .filter((repo) => canSee(state, credential, repo))
    .map((repo) => ({ state, repo, credential, actor: credential.account }));

  function locate(id: string) {
    const threads = scenes.flatMap((scene) => threadsOf(scene.repo).map((issue) => ({ scene, issue })));
    const holds = ({ issue }: { issue: Issue }) =>
      nodeId(issue) === id || issue.comments.some((c) => `IC_${c.id}` === id);
    return found(threads.find(holds), `Could not resolve to a node with the global id of '${id}'`);
  }

  function changeDraft(input: { pullRequestId: string }, draft: boolean) {
    const { scene, issue } = locate(input.pullRequestId);
    const pull = found(isPull(issue) ? issue : undefined, "Could not resolve to a PullRequest");
    for (const scope of ["pull_requests", "contents"]) demand(scene, scope, "write", "read");
    demandAuthorOr(scene, pull.user, "write");
    if (pull.state === "closed") throw new Refusal(422, "Pull request is closed");
    setDraft(scene, pull, draft);
    return { ...input, pullRequest: threadNode(scene, pull) };
  }

  return {
    repository({ owner, name }: { owner: string; name: string }) {
      const repo = state.repos.get(`${owner}/${name}`.toLowerCase());
      const missing = `Could not resolve to a Repository with the name '${owner}/${name}'.`;
      const scene = found(
        scenes.find((candidate) => candidate.repo === repo),
        missing,
      );
      const among =
        (issues: Issue[]) =>
        ({ number }: { number: number }) =>
          threadNode(
            scene,
            found(
              issues.find((issue) => issue.number === number),
              `Could not resolve number ${number}.`,
            ),
          );
      const { issues, pulls } = scene.repo;
      return { issue: among(issues), pullRequest: among(pulls), issueOrPullRequest: among([...issues, ...pulls]) };
    },
    node({ id }: { id: string }) {
      const { scene, issue } = locate(id);
      const thread = threadNode(scene, issue);
      const comment = issue.comments.find((candidate) => `IC_${candidate.id}` === id);
      return comment ? { ...writtenNode(comment), __typename: "IssueComment", id } : thread;
    },
    updateRefs({ input }: { input: { repositoryId: string; refUpdates: RefUpdate[] } }) {
      const scene = scenes.find(({ repo }) => `R_${repo.id}` === input.repositoryId);
      updateRefs(
        found(scene, `Could not resolve to a node with the global id of '${input.repositoryId}'`),
        input.refUpdates,
      );
      return input;
    },
    markPullRequestReadyForReview: ({ input }: { input: { pullRequestId: string } }) => changeDraft(input, false),
    convertPullRequestToDraft: ({ input }: { input: { pullRequestId: string } }) => changeDraft(input, true),
  };
}
