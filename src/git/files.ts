import { objectId, type Repository } from "./repository.ts";

const REF = "refs/empty-root";

export interface FileEdit {
  path: string;
  /** Null deletes the file. */
  text: string | Buffer | null;
  mode?: string;
}

function data(content: string | Buffer): (string | Buffer)[] {
  return [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** Commits edits to whole files, in one process and with no checkout. */
export async function commitFiles(
  repository: Repository,
  parent: string | undefined,
  edits: readonly FileEdit[],
  message: string,
): Promise<string> {
  const { name, email } = repository.author;
  const stream = [
    "commit refs/scratch\nmark :1\n",
    `committer ${name} <${email}> ${Math.floor(Date.now() / 1000)} +0000\n`,
    ...data(message),
    parent ? `from ${objectId(parent)}\n` : "",
    ...edits.flatMap(({ path, text, mode = "100644" }) =>
      text === null ? `D ${quoted(path)}\n` : [`M ${mode} inline ${quoted(path)}\n`, ...data(text)],
    ),
    // Resetting the ref keeps it from being written, so that two processes never contend for it.
    "\nget-mark :1\nreset refs/scratch\n\n",
  ];
  const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
  const commit = await repository.id(["fast-import", "--quiet"], { input });
  // fast-import cannot sign.
  return repository.signingKey
    ? repository.commit(await repository.treeOf(commit), parent ? [parent] : [], message)
    : commit;
}

/** Where runs start while the base has no commit. They all share it, so that their branches can be merged. */
export async function emptyRoot(repository: Repository): Promise<string> {
  const commit = await commitFiles(repository, undefined, [], "Initial commit\n");
  // Refused when there is one already.
  await repository.attempt(["update-ref", REF, commit, ""]);
  return repository.id(["rev-parse", "--verify", REF]);
}
