import type { Run } from "../run/run.ts";
import { code } from "./text.ts";

export interface Links {
  /** The repository's page. */
  repository: string;
  pull?: number;
}

/** Addresses come from run state, which any writer can forge, so nothing in one may end the link. */
export function link(label: string, url: string): string {
  if (!/^https?:\/\//.test(url)) return label;
  return `[${label}](${url.replace(/[\s()<>\\|`]/g, (mark) => `%${Buffer.from(mark).toString("hex").toUpperCase()}`)})`;
}

export function commitLink(commit: string, links: Links): string {
  return link(code(commit.slice(0, 7)), `${links.repository}/commit/${commit}`);
}

export function branchLink(run: Run, links: Links): string {
  return link(code(run.branch), `${links.repository}/tree/${run.branch.split("/").map(encodeURIComponent).join("/")}`);
}

/** The pull request once there is one, and until then the branch. */
export function resultLink(run: Run, links: Links): string {
  return links.pull ? `#${links.pull}` : branchLink(run, links);
}

export function jobLinks(run: Run): string[] {
  const urls = [...run.leases.workers, ...run.leases.dispatches].flatMap(({ url }) => url ?? []);
  return urls.map((url, index) => link(urls.length > 1 ? `Job ${index + 1}` : "Job log", url));
}

/** The page on which a person opens a pull request of the run's branch. */
export function compareAddress({ base, branch }: Run, repository: string): string {
  const names = [base.branch, branch].map((name) => name.split("/").map(encodeURIComponent).join("/"));
  return `${repository}/compare/${names.join("...")}?expand=1`;
}
