import { heldIn } from "../../git/published.ts";
import { type Credential, credentialsIn } from "../../secrets/credentials.ts";
import { mask, maskingsOf } from "../../secrets/redact.ts";
import type { Author } from "./assignment.ts";

/** A file to which a story has added a secret. */
export interface Leak {
  /** The rest of a sentence about its path. */
  offence: string;
  masked: string;
  /** It holds none of the job's own secrets, so a person may allow it. */
  mayBeAllowed: boolean;
}

export async function leakIn(
  { place, task }: Author,
  path: string,
  text: string,
  before: string,
): Promise<Leak | undefined> {
  const own = maskingsOf(place.secrets()).filter((each) => text.includes(each.text));
  const foreign = task.change.allowed.credentials?.includes(path) ? [] : credentialsIn(text);
  if (own.length + foreign.length === 0) return undefined;
  // What the repository held already is not this story's doing.
  const old = (await place.repository.readFile(before, path)) ?? "";
  const isNew = (each: Pick<Credential, "text">) => !old.includes(each.text);
  const [secrets, added] = [own.filter(isNew), foreign.filter(isNew)];
  // A test's key may have been moved or copied from another file.
  const elsewhere = await heldIn(
    place.repository,
    before,
    added.map((each) => each.text),
  );
  const credentials = added.filter((each) => !elsewhere.includes(each.text));
  const [[secret], [credential]] = [secrets, credentials];
  const first = secret ?? credential;
  if (!first) return undefined;
  const line = text.slice(0, text.indexOf(first.text)).split("\n").length;
  const what = secret ? "one of the job's secrets" : `what looks like a credential (${credential?.kind})`;
  return {
    offence: `holds ${what} in line ${line}`,
    masked: mask(text, [...credentials, ...secrets]),
    mayBeAllowed: !secret,
  };
}

export function leakAdvice(leaks: ReadonlyMap<string, Leak>): string {
  return [...leaks.values()].some(({ mayBeAllowed }) => mayBeAllowed)
    ? "Have the code make such a value when it runs. If it is a throwaway that has to be in the file, write it there again, and a person is asked."
    : "";
}
