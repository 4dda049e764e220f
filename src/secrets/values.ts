import { unescape as unescapeUrl } from "node:querystring";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|WEBHOOK|_(?:PASS|PWD)$/i;
/** These say where a secret is. */
const PLACE_NAME = /_(?:FILE|PATH|DIR|SOCK)$|KEYRING/i;
/** A shorter value, such as `true` or `test`, would match honest text. */
const SHORTEST = 8;
const LOGIN = /:\/\/([^\s:/@]*):([^\s/]+)@/g;
/** A line of a key file that is longer than this is no heading. */
const LONGEST_HEADING = 40;

/** The one rule for what is secret in an environment: the values of variables so named, and the password of any URL. */
export function secretsIn(env: Readonly<Record<string, string>>, alsoNamed: readonly string[] = []): string[] {
  const found = Object.entries(env).flatMap(([name, value]) => {
    const isSecret = alsoNamed.includes(name) || (SECRET_NAME.test(name) && !PLACE_NAME.test(name));
    const lines = value.split("\n").filter((line) => line.length > LONGEST_HEADING);
    const own = isSecret && value.trim().length >= SHORTEST ? [value, ...lines].map((each) => each.trim()) : [];
    const passwords = [...value.matchAll(LOGIN)].flatMap(([, user, password = ""]) =>
      password.length >= SHORTEST ? [password, unescapeUrl(password)] : `${user}:${password}@`,
    );
    return [...own, ...passwords];
  });
  return [...new Set(found)];
}

/** A secret as it is, and as it looks when encoded whole. */
export function spellingsOf(secrets: readonly string[]): string[] {
  const spellings = secrets.flatMap((secret) => {
    const bytes = Buffer.from(secret);
    if (bytes.length < SHORTEST) return secret;
    const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
    return [secret, base64.slice(0, 76), bytes.toString("hex")];
  });
  // One may be the start of another.
  return spellings.sort((a, b) => b.length - a.length);
}
