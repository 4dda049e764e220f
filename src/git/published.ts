import { objectId, type Repository } from "./repository.ts";

/** Anything longer was generated, and is not worth a search of the whole commit. */
const LONGEST_WORD = 19;
const MOST_PORTS = 10;

/** Leaves out values such as the project's name that a commit holds already: they are no secret, and honest work uses them. */
export async function unpublished(
  repository: Repository,
  commit: string,
  secrets: readonly string[],
): Promise<string[]> {
  const words = secrets.filter((secret) => secret.length <= LONGEST_WORD && !secret.includes("\n"));
  const held = await heldIn(repository, commit, words);
  return secrets.filter((secret) => !held.includes(secret));
}

/** Those of the texts whose every line is in some file of a commit or a tree. */
export async function heldIn(repository: Repository, tree: string, texts: readonly string[]): Promise<string[]> {
  if (texts.length === 0) return [];
  const linesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);
  const search = ["grep", "--fixed-strings", "--only-matching", "-h", "-I", "-f", "-", objectId(tree)];
  const { stdout } = await repository.attempt(search, { input: texts.flatMap(linesOf).join("\n") });
  const held = new Set(stdout.toString().split("\n"));
  return texts.filter((text) => linesOf(text).every((line) => held.has(line)));
}

/** The ports with which a commit's files name a host, as `.npmrc` or a lock file does for a private registry. */
export async function portsNamed(repository: Repository, commit: string, host: string): Promise<number[]> {
  const pattern = `${host.replaceAll(".", "[.]")}:[0-9]{2,5}`;
  const { stdout } = await repository.attempt(["grep", "-ohIiwE", "-e", pattern, objectId(commit)]);
  const ports = new Set(stdout.toString().match(/(?<=:)\d+$/gm));
  return [...ports].slice(0, MOST_PORTS).map(Number);
}
