import { parseCommands } from "../../commands/parse.ts";
import type { Run } from "../../run/run.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import type { Person } from "../comments.ts";
import type { Review } from "../payloads.ts";
import { isWriter } from "../permission.ts";
import { pullOf } from "../places.ts";
import { markSeen } from "../runs.ts";
import { obey } from "./commands.ts";
import { request, takeRemark } from "./remarks.ts";

/** Takes the reviews whose events never arrived. */
export async function followReviews(hub: Hub, ledger: Ledger): Promise<void> {
  const number = pullOf(ledger.run);
  if (!number || ledger.run.closed) return;
  const query = { ...where(hub), pull_number: number, per_page: 100 };
  for (const review of await hub.octokit.paginate(hub.octokit.pulls.listReviews, query))
    await takeReview(hub, ledger, review);
}

/** Takes each comment of a review, and its summary unless that is an approval's or a bot's. */
export async function takeReview(hub: Hub, ledger: Ledger, review: Review): Promise<void> {
  const { run } = ledger;
  const { user } = review;
  const [cause, state, on] = [`review:${review.id}`, review.state.toLowerCase(), pullOf(run)];
  if (!user || !on || run.ledger.seen.includes(cause) || ["pending", "dismissed"].includes(state)) return;
  const isBot = user.type === "Bot";
  if (isBot ? user.login === hub.self || !isListed(run, user) : !(await isWriter(hub, user))) return;

  const query = { ...where(hub), pull_number: on, review_id: review.id, per_page: 100 };
  for (const remark of await hub.octokit.paginate(hub.octokit.pulls.listCommentsForReview, query))
    await takeRemark(hub, ledger, remark, user);

  const body = review.body ?? "";
  const commands = isBot ? [] : parseCommands(body);
  const asks = state === "changes_requested" || (state === "commented" && !isBot);
  if (asks && commands.length === 0) request(ledger, cause, body, `${user.login} wrote in a review of this branch:`);
  await obey(hub, ledger, commands, { cause: `${cause}:command`, by: user.login, on });
  markSeen(ledger, cause);
}

function isListed(run: Run, bot: Person): boolean {
  const plain = (login: string) => login.toLowerCase().replace(/\[bot\]$/, "");
  return run.settings.reviewers.some((listed) => plain(listed) === plain(bot.login));
}
