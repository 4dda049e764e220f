import { type Hub, where } from "../github/client.ts";
import { isOwn, marker } from "../github/comments.ts";
import { createLabels, START_LABEL } from "../github/labels.ts";
import { createOnce } from "../github/retry.ts";
import { isEnterprise, WORKFLOW_PATH } from "../github/workflow.ts";
import { type ActionSource, usesOf } from "../setup/origin.ts";
import { workflowText } from "../setup/workflow.ts";
import { read } from "../store/rest.ts";

const MARK = marker("setup");

export interface Welcome {
  appUrl: string;
  action?: ActionSource;
}

/** Opens one set-up issue in a repository without the workflow. A pull request would need the `workflows` permission. */
export async function welcome(hub: Hub, given: Welcome): Promise<void> {
  const { issues, repos } = hub.octokit;
  const reply = await repos.get(where(hub));
  const repository = reply.data;
  if (repository.archived || !repository.has_issues) return;
  if ((await read(hub, repository.default_branch, WORKFLOW_PATH)) !== undefined) return;
  async function find(): Promise<number | undefined> {
    const query = { ...where(hub), creator: hub.self, state: "all", per_page: 100 } as const;
    return (await hub.octokit.paginate(issues.listForRepo, query)).find((issue) => isOwn(hub, issue, MARK))?.number;
  }
  if (await find()) return;
  await createLabels(hub);
  const body = MARK + steps(hub, repository.default_branch, isEnterprise(reply), given);
  const issue = { ...where(hub), title: "Set up Ralph", body };
  await createOnce(async () => (await issues.create(issue)).data.number, find);
}

function steps({ url }: Hub, defaultBranch: string, isEnterprise: boolean, { appUrl, action }: Welcome): string {
  const editor = `${url}/new/${encodeURIComponent(defaultBranch)}?filename=${WORKFLOW_PATH}`;
  const source = action ? `${action.owner}/${action.repo}@${action.ref}` : "OWNER/REPO@COMMIT";
  const byHand = action
    ? `Or [create the file on GitHub](${editor}) with the text below.`
    : "`OWNER/REPO` is a copy of Ralph's repository on this GitHub.";
  const file = action
    ? `<details><summary><code>${WORKFLOW_PATH}</code></summary>

\`\`\`yaml
${workflowText({ uses: usesOf(action), defaultBranch, appUrl, isEnterprise })}\`\`\`

</details>

`
    : "";
  return `Ralph is installed here. It does its work in a workflow, which it has no permission to add itself.

1. Add the workflow to the default branch. In a checkout, run this and push what it writes:

   \`\`\`sh
   ralph init --app ${appUrl} --action ${source}
   \`\`\`

   ${byHand}
2. [Add your agent's key](${url}/settings/secrets/actions/new) as a secret. For Claude Code it is \`ANTHROPIC_API_KEY\`.
3. Write what you want built in a new issue, and label it \`${START_LABEL}\`.

${file}\`ralph doctor\` checks the result. Close this issue when you like: Ralph will not open it again.
`;
}
