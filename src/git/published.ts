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
  if (words.length === 0) return [...secrets];
  const search = ["grep", "--fixed-strings", "--only-matching", "-h", "-I", "-f", "-", objectId(commit)];
  const { stdout } = await repository.attempt(search, { input: words.join("\n") });
  const held = new Set(stdout.toString().split("\n"));
  return secrets.filter((secret) => !held.has(secret));
}

/** The ports with which a commit's files name a host, as `.npmrc` or a lock file does for a private registry. */
export async function portsNamed(repository: Repository, commit: string, host: string): Promise<number[]> {
  const pattern = `${host.replaceAll(".", "[.]")}:[0-9]{2,5}`;
  const { stdout } = await repository.attempt(["grep", "-ohIiwE", "-e", pattern, objectId(commit)]);
  const ports = new Set(stdout.toString().match(/(?<=:)\d+$/gm));
  return [...ports].slice(0, MOST_PORTS).map(Number);
}
