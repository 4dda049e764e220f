import { existsSync } from "node:fs";
import { unescape as unescapeUrl } from "node:querystring";
import { isPlaceholder, isStockPassword } from "./placeholders.ts";

/** KEYCLOAK, TOKENIZER and BYPASS are other words. */
const SECRET_NAME =
  /(?:KEY|TOKEN)S?(?![a-z])|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|WEBHOOK|(?:(?<!BY|COM)PASS|_PWD|_PAT|(?:_|BASIC)_AUTH)$/i;
/** These say where a secret is, or what it is called. */
const PLACE_NAME = /_(?:FILE|PATH|DIR|SOCK|NAME|PREFIX|HEADER|TYPE)$|TOKEN_(?:UR[LI]|ENDPOINT)$|^GIT_CONFIG_KEY_/i;
/** A shorter value, such as `true` or `test`, would match honest text. */
const SHORTEST = 8;
const LOGIN = /:\/\/([^\s:/@]*):([^\s/]+)@/g;
/** No user has so long a name. */
const TOKEN_AS_USER = /(?<=:\/\/)[\w-]{32,}(?=(?::[^\s/]*)?@)/g;
/** A part of a connection string, a query or a list of options. */
const SETTING = /\b(\w+)=([^\s;&,"']+)/g;
/** A line of a key file that is longer than this is no heading. */
const LONGEST_HEADING = 40;

/** The one rule for what is secret in an environment: the values of variables and settings so named, and the login of any URL. */
export function secretsIn(env: Readonly<Record<string, string>>, alsoNamed: readonly string[] = []): string[] {
  const found = Object.entries(env).flatMap(([name, value]) => {
    const isSecret = alsoNamed.includes(name) || (isSecretName(name) && !isPath(value));
    const lines = value.split("\n").filter((line) => line.length > LONGEST_HEADING);
    const own = isSecret ? [value, ...lines].map((each) => each.trim()) : [];
    const settings = [...value.matchAll(SETTING)].flatMap(([, key = "", given = ""]) =>
      isSecretName(`_${key}`) && !isPath(given) && !isPlaceholder(given) ? given : [],
    );
    const named = [...own, ...settings].filter((each) => each.length >= SHORTEST && !isStockPassword(each));
    return [...named, ...loginsIn(value)];
  });
  return [...new Set(found)];
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !PLACE_NAME.test(name);
}

/** A key in base64 may start with a slash too. */
function isPath(value: string): boolean {
  return /^[~.]\//.test(value) || (value.startsWith("/") && existsSync(value));
}

function loginsIn(value: string): string[] {
  const passwords = [...value.matchAll(LOGIN)].flatMap(([, user, password = ""]) => {
    if (isStockPassword(password)) return [];
    // The user's name is in honest text everywhere.
    return password.length >= SHORTEST && password !== user
      ? [password, unescapeUrl(password)]
      : `${user}:${password}@`;
  });
  return [...passwords, ...(value.match(TOKEN_AS_USER) ?? [])];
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
