// The settings of the user's package managers, as seats get them: without logins.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { parse as parseYaml, stringify as toYaml } from "yaml";
import { hostsIn } from "../network/hosts.ts";
import { declaredIn, loginInAddress, npmLogin, npmSettings, PLACEHOLDER } from "../registries/logins.ts";
import { type Detours, openRegistryProxies } from "../registries/proxy.ts";
import type { Copy, Env } from "../sandbox.ts";
import { textOf } from "../trusted.ts";
import { PNPM_STORE } from "./toolchains.ts";

const SECRET_KEY =
  /token|password|passphrase|ident$|^(http-basic|bearer|.*-oauth)$|^BUNDLE_(?!(BUILD|MIRROR|LOCAL)__|GEM__[A-Z]+$).*__/i;
const ADDRESS = /https?:\/\/[^\s"'<>,|]+/g;
const VARIABLE = /\$\{(\w+)\??\}/g;
const NPM_SECRET = /(^|:)(_authToken|_auth|_password|key)$/;
/** The user's folders and web proxy are out of a seat's reach. */
const NPM_UNUSABLE = /^(cache|prefix|store-dir|(https?-)?proxy)$/;
const REGISTRY_VARIABLE =
  /^((npm_config|YARN|COREPACK)_\w*(registry|registry_server|offline)|COREPACK_INTEGRITY_KEYS|(PIP|UV)_\w*(INDEX|INDEX_URL|TRUSTED_HOST)|GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB|FLAGS))$/i;

const PNPM_SETTINGS = ".config/pnpm/rc";

const asIs = (text: string) => text;
const lines = (text: string) => text.replace(/^.*(_auth|_password).*$/gm, "");
const toml = withoutSecretKeys(parseToml, toToml);
const yaml = withoutSecretKeys(parseYaml, toYaml);

/** Where package managers learn of a mirror or a private registry, each with what takes the logins out of it. */
const SETTINGS: Record<string, (text: string) => string> = {
  ".yarnrc": lines,
  [PNPM_SETTINGS]: lines,
  ".yarnrc.yml": yaml,
  ".bunfig.toml": toml,
  ".config/pip/pip.conf": asIs,
  ".pip/pip.conf": asIs,
  ".config/uv/uv.toml": toml,
  ".config/pypoetry/config.toml": toml,
  ".cargo/config.toml": toml,
  ".cargo/config": toml,
  ".config/go/env": asIs,
  ".gemrc": asIs,
  ".bundle/config": yaml,
  ".m2/settings.xml": (text) => text.replace(/<(servers|proxies|[\w.-]*(?:pass|token|secret)[\w.-]*)>.*?<\/\1>/gis, ""),
  ".gradle/init.gradle": (text) => (/credentials|password/i.test(text) ? "" : text),
  ".config/composer/config.json": withoutSecretKeys(JSON.parse, JSON.stringify),
};
const LOGIN_FILES = [
  ...[".netrc", ".cargo/credentials.toml", ".config/pypoetry/auth.toml", ".gradle/gradle.properties"],
  ".config/composer/auth.json",
];

export interface PackageSettings {
  env: Env;
  copies: Copy[];
  readable: string[];
  hidden: string[];
  /** The registries that the settings name, and the proxies before them. */
  hosts: string[];
  detours?: Detours;
  /** The files with a login that no proxy holds. */
  withheld: string[];
  close(): Promise<void>;
}

interface Sources {
  env: Env;
  home: string;
  /** The base commit's `.npmrc` files; later ones win. */
  npmrcs: readonly string[];
  /** Further variables that hold a registry's login. */
  credentials: readonly string[];
  /** Paths that the config hands over as they are. */
  named: readonly string[];
}

/** Puts a proxy before each registry whose login is in an `.npmrc` or in its address. */
export async function openPackageSettings({
  env,
  home,
  npmrcs,
  credentials,
  named,
}: Sources): Promise<PackageSettings> {
  const globals = (env.PATH ?? "")
    .split(":")
    .map((entry) => join(dirname(entry), "etc/npmrc"))
    .filter((path) => path.startsWith(`${home}/`) && existsSync(path));
  const userFile = env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc");
  const ownTexts = [...globals, userFile].map((path) => textOf(path) ?? "");
  const filled = (text: string) => text.replace(VARIABLE, (whole, name) => env[name] ?? whole);
  const own = ownTexts.map(filled).join("\n");
  const npm = npmSettings([own, ...npmrcs.map((text) => filled(text).replace(/^.*\$\{.*$/gm, ""))]);
  const registryVariable = env.npm_config_registry ?? env.NPM_CONFIG_REGISTRY;
  if (registryVariable) npm.set("registry", registryVariable);
  // A login for a registry that nothing names is there for publishing.
  const isForInstalling = (key: string) =>
    declaredIn(npm).some(({ host }) => key.startsWith(`//${host}/`)) || npmSettings(npmrcs).has(key);
  const npmLogins = new Map(
    [...npm]
      .filter(([key]) => NPM_SECRET.test(key))
      .map(([key, value]) => {
        const placed = key.startsWith("_") ? `${npm.get("registry")?.replace(/^\w+:|\/$/g, "")}/:${key}` : key;
        return [key, isForInstalling(placed) ? npmLogin(placed, value, npm) : []];
      }),
  );

  const files = [
    { path: ".npmrc", source: userFile, text: own, safe: withoutNpmLogins(own) },
    ...Object.entries(SETTINGS).map(([path, strip]) => {
      const text = textOf(join(home, path)) ?? "";
      return { path, source: join(home, path), text, safe: strip(text) };
    }),
  ].filter(({ path, text }) => text.trim() && !named.includes(join(home, path)));
  const variables = Object.entries(env).filter(([name]) => REGISTRY_VARIABLE.test(name) || credentials.includes(name));
  const uncommented = files.map(({ safe }) => safe.replace(/^\s*[#;].*$|xmlns\S*|schemaLocation="[^"]*"/gm, ""));
  const addresses = [...uncommented, ...variables.map(([, value]) => value)].flatMap((it) => it.match(ADDRESS) ?? []);
  const registries = [...[...npmLogins.values()].flat(), ...addresses.flatMap(loginInAddress)];
  const cafile = npmSettings([own]).get("cafile");
  const trust = { ca: cafile && textOf(cafile), rejectUnauthorized: npm.get("strict-ssl") !== "false" };
  const { localised, detours, close } = await openRegistryProxies(registries, env, trust);
  const forSeats = (text: string) => text.replace(ADDRESS, (it) => localised(it.replace(/(?<=\/\/)[^/]*@/, "")));

  const copies = new Map(files.map(({ path, safe }) => [path, forSeats(safe)]));
  if (!named.includes(join(home, PNPM_SETTINGS)))
    copies.set(PNPM_SETTINGS, `${copies.get(PNPM_SETTINGS) ?? ""}\nstore-dir=${join(home, PNPM_STORE)}\n`);
  const held = [...npmSettings(npmrcs)].flatMap(([key, value]) =>
    npmLogins.get(key)?.length ? [...value.matchAll(VARIABLE)].map(([, name]) => [name, PLACEHOLDER]) : [],
  );
  const isNpmWithheld = [...npmSettings([own]).keys()].some((key) => npmLogins.get(key)?.length === 0);
  return {
    env: Object.fromEntries([
      ...variables.map(([name, value]) => [
        name,
        REGISTRY_VARIABLE.test(name) || value.match(ADDRESS) ? forSeats(value) : PLACEHOLDER,
      ]),
      ...held,
      ...registries.flatMap(({ url, addressIn }) => addressIn.map((name) => [name, localised(url.href)])),
    ]),
    copies: [...copies].map(([path, text]) => ({ path, read: () => text })),
    readable: cafile ? [cafile] : [],
    hidden: globals,
    hosts: [...addresses, ...(detours?.origins.map(({ local }) => local) ?? [])].flatMap(hostsIn),
    detours,
    withheld: [
      ...files.flatMap(({ path, source, text, safe }) =>
        (path === ".npmrc" ? isNpmWithheld : safe !== text) ? source : [],
      ),
      ...LOGIN_FILES.map((path) => join(home, path)).filter((path) => existsSync(path) && !named.includes(path)),
    ],
    close,
  };
}

function withoutNpmLogins(text: string): string {
  const keyOf = (line: string) => line.replace(/^\s+|\s*=.*/gs, "");
  return text
    .split("\n")
    .filter((line) => !/^\s*[#;]/.test(line) && !NPM_SECRET.test(keyOf(line)) && !NPM_UNUSABLE.test(keyOf(line)))
    .join("\n");
}

/** A file that cannot be read may hold a login anywhere, so nothing of it is kept. */
function withoutSecretKeys(parse: (text: string) => unknown, write: (value: never) => string) {
  return (text: string): string => {
    try {
      const whole = JSON.stringify(parse(text));
      const kept = JSON.parse(whole, (key, value) => (SECRET_KEY.test(key) ? undefined : value));
      return JSON.stringify(kept) === whole ? text : write(kept as never);
    } catch {
      return "";
    }
  };
}
