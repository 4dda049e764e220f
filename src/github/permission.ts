import { unless } from "../store/http.ts";
import { type Hub, where } from "./client.ts";
import type { Person } from "./comments.ts";

const LAST_EDIT = `query ($id: ID!) {
  node(id: $id) {
    ... on Issue { body lastEditedAt editor { __typename login } }
    ... on PullRequest { body lastEditedAt editor { __typename login } }
    ... on IssueComment { body lastEditedAt editor { __typename login } }
  }
}`;

/** Asked of the API each time: a payload's `author_association` is a relationship, not a permission. */
export async function isWriter(hub: Hub, person: Person | null | undefined): Promise<boolean> {
  if (!person || person.type === "Bot") return false;
  const request = hub.octokit.repos.getCollaboratorPermissionLevel({ ...where(hub), username: person.login });
  return ["admin", "write"].includes((await unless([404], request))?.data.permission ?? "");
}

/** For one reading of many comments: asks about each person once. */
export function writerTest(hub: Hub): (person: Person | null) => Promise<boolean> {
  const known = new Map<string | undefined, Promise<boolean>>();
  return (person) => {
    const answer = known.get(person?.login) ?? isWriter(hub, person);
    known.set(person?.login, answer);
    return answer;
  };
}

/** Who last edited the text of an issue or a comment, when, and what they left. Nothing if nobody did. */
export async function lastEdit(hub: Hub, node: string): Promise<{ by?: Person; at: number; body: string } | undefined> {
  type Edited = { body: string; lastEditedAt: string | null; editor: { __typename: string; login: string } | null };
  const { body, lastEditedAt, editor } = (await hub.octokit.graphql<{ node: Edited }>(LAST_EDIT, { id: node })).node;
  if (!lastEditedAt) return undefined;
  return {
    body,
    at: Date.parse(lastEditedAt),
    by: editor ? { login: editor.login, type: editor.__typename } : undefined,
  };
}

/** Whether an issue's text, as it stands, is what a writer saw at `time` or wrote since. */
export async function isVouchedFor(hub: Hub, issue: { node_id: string }, time: number): Promise<boolean> {
  const edit = await lastEdit(hub, issue.node_id);
  // GitHub's times are in whole seconds, and an edit within the same one may have come later.
  return !edit || edit.at < time - (time % 1000) || isWriter(hub, edit.by);
}
