import { objectId, type Repository } from "./repository.ts";

/** Anything longer was generated, and is not worth a search of the whole commit. */
const LONGEST_WORD = 19;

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
