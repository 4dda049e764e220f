import { unescape as unescapeUrl } from "node:querystring";
import type { Env } from "../sandbox.ts";

/** A package registry, and the `Authorization` header that it takes. */
export interface Registry {
  url: URL;
  authorization: string;
  /** Variables through which seats are told its address, besides the files that name it. */
  addressIn: string[];
}

/** Package managers refuse an `.npmrc` whose variable is unset. */
export const PLACEHOLDER = "held-by-ralph";

const AUTH_KEY = /^(\/\/.+?)\/?:(_authToken|_auth|_password)$/;
const VARIABLE = /^\$\{(\w+)\??\}$/;

/** The settings of `.npmrc` files; later ones win. */
export function npmSettings(texts: readonly string[]): Map<string, string> {
  const lines = texts
    .flatMap((text) => text.split(/\r?\n/))
    .map((line) => /^\s*([^#;=\s]+)\s*=\s*["']?(.*?)["']?\s*$/.exec(line));
  return new Map(lines.flatMap((line) => (line?.[1] && line[2] ? [[line[1], line[2]]] : [])));
}

/** Pairs each credential with the addresses that it is for. `settings` must come from files that no story wrote. */
export function findRegistries(
  names: readonly string[],
  env: Env,
  settings: Map<string, string>,
): Registry[] | { error: string } {
  const registries: Registry[] = [];
  for (const variable of names) {
    const value = env[variable]?.trim();
    if (!value)
      return {
        error: `\`credentials\` names \`${variable}\`, which is empty in this job. Add the secret, and pass it in the Ralph step's \`env\`.`,
      };
    const keys = [...settings].flatMap(([key, setting]) => (VARIABLE.exec(setting)?.[1] === variable ? key : []));
    const found = [
      ...loginInAddress(value).map((registry) => ({ ...registry, addressIn: [variable] })),
      ...keys.flatMap((key) => npmLogin(key, value, settings)),
    ];
    if (found.length === 0) {
      return {
        error:
          `Ralph cannot tell which registry \`${variable}\` is for. Use it in the base branch's \`.npmrc\`, as in ` +
          `\`//npm.example.com/:_authToken=\${${variable}}\`, or make it an index's address with the login inside, as \`PIP_INDEX_URL\` is.`,
      };
    }
    registries.push(...found);
  }
  return registries;
}

function webAddress(text: string): URL[] {
  return /^https?:\/\/\S+$/.test(text) && URL.canParse(text) ? [new URL(text)] : [];
}

function basic(login: string): string {
  return `Basic ${Buffer.from(login).toString("base64")}`;
}

export function loginInAddress(address: string): Registry[] {
  return webAddress(address)
    .filter(({ username, password }) => username || password)
    .map(({ origin, pathname, username, password }) => ({
      url: new URL(origin + pathname),
      authorization: basic(unescapeUrl(`${username}:${password}`)),
      addressIn: [],
    }));
}

export function declaredIn(settings: Map<string, string>): URL[] {
  return [...settings].filter(([key]) => /(^|:)registry$/.test(key)).flatMap(([, url]) => webAddress(url));
}

/** The registries that one line of an `.npmrc` gives a login for. */
export function npmLogin(key: string, value: string, settings: Map<string, string>): Registry[] {
  const [, place, kind] = AUTH_KEY.exec(key) ?? [];
  if (!place) return [];
  const login = `${settings.get(`${place}/:username`) ?? settings.get("username")}:${Buffer.from(value, "base64")}`;
  const authorization = kind === "_password" ? basic(login) : `${kind === "_auth" ? "Basic" : "Bearer"} ${value}`;
  const sameHost = declaredIn(settings).filter(({ host }) => `${place}/`.startsWith(`//${host}/`));
  // A login for a host that no line names is for npm's default registry.
  if (sameHost.length === 0) {
    const addressIn = settings.has("registry") ? [] : ["npm_config_registry"];
    return webAddress(`https:${place}/`).map((url) => ({ url, authorization, addressIn }));
  }
  const served = sameHost.filter(({ host, pathname }) => `//${host}${pathname}/`.startsWith(`${place}/`));
  const urls = served.length > 0 ? served : webAddress(`${sameHost[0]?.protocol}${place}/`);
  return urls.map((url) => ({ url, authorization, addressIn: [] }));
}
