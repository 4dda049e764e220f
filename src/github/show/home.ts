import { pullTitle } from "../../report/pull.ts";
import { code } from "../../report/text.ts";
import { HOME } from "../../run/github-record.ts";
import { where } from "../client.ts";
import { isOwn, isoBefore, marker } from "../comments.ts";
import { homeOf } from "../places.ts";
import { createOnce } from "../retry.ts";
import type { View } from "./pass.ts";
import { isPullRefused } from "./pull.ts";

/** A run started from a file has nowhere to ask, complain or report until it has a pull request, so it opens an issue. */
export const homeView: View = {
  posts(run) {
    const hasNoPull = run.head === run.base.commit || isPullRefused(run);
    const needsPerson = run.notices.some(({ kind }) => kind !== "DONE" || run.settings.workflow.report);
    return homeOf(run) === undefined && hasNoPull && needsPerson ? [HOME] : [];
  },
  async show(pass) {
    if (!pass.owes(HOME)) return;
    const { hub, run } = pass;
    const mark = marker("run", run.id);
    async function find(): Promise<number | undefined> {
      const query = { ...where(hub), state: "all", since: isoBefore(run.createdAt), per_page: 100 } as const;
      const issues = await hub.octokit.paginate(hub.octokit.issues.listForRepo, query);
      return issues.find((issue) => !issue.pull_request && isOwn(hub, issue, mark))?.number;
    }
    async function create(): Promise<number> {
      const body = `${mark}Ralph reports here on its run of ${code(run.source.path ?? run.id)}.`;
      return (await hub.octokit.issues.create({ ...where(hub), title: `Ralph: ${pullTitle(run)}`, body })).data.number;
    }
    pass.posted(HOME, (await find()) ?? (await createOnce(create, find)));
  },
};
