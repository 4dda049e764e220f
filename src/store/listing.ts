import { unless } from "./http.ts";
import { ARCHIVE_REF, STATE_PREFIX, STORAGE_PREFIX, under } from "./refs.ts";
import { foldersAt, type Remote } from "./rest.ts";

export interface Listed {
  /** Changes whenever the run does: the commit of its state, or the tree of its folder in the archive. */
  revision: string;
  /** The archive's commit, for a run that is there. */
  archive?: string;
}

export type Listing = () => Promise<ReadonlyMap<string, Listed>>;

/** `common` starts both of the other names. */
interface Layout {
  common: string;
  states: string;
  archive: string;
}

const LAYOUT: Layout = { common: STORAGE_PREFIX, states: STATE_PREFIX, archive: ARCHIVE_REF };

/** Lists a repository's runs again and again, each time for one conditional request. GitHub does not count a 304. */
export function listing(remote: Remote, layout: Layout = LAYOUT): Listing {
  const { octokit, owner, repo } = remote;
  let known: { etag?: string; runs: ReadonlyMap<string, Listed> } = { runs: new Map() };
  let archive: { tip?: string; runs: [string, Listed][] } = { runs: [] };

  async function archived(tip: string | undefined): Promise<[string, Listed][]> {
    if (tip === archive.tip) return archive.runs;
    const folders = [...(await foldersAt(remote, tip))];
    archive = { tip, runs: folders.map(([id, revision]) => [id, { revision, archive: tip }]) };
    return archive.runs;
  }

  return async () => {
    const { etag, runs } = known;
    const headers = etag ? { "if-none-match": etag } : {};
    const request = octokit.git.listMatchingRefs({ owner, repo, ref: layout.common.slice("refs/".length), headers });
    // 409 is an empty repository, and 404 one that the App has lost.
    const reply = await unless([304, 404, 409], request);
    if (!reply) return runs;
    const refs = new Map(reply.data.map(({ ref, object }) => [ref, object.sha]));
    const open = [...under(layout.states, refs)].map(([id, revision]): [string, Listed] => [id, { revision }]);
    known = { etag: reply.headers.etag, runs: new Map([...(await archived(refs.get(layout.archive))), ...open]) };
    return known.runs;
  };
}
