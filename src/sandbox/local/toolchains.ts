// What the user's toolchains and package managers need of their home and their environment.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolchains } from "../layout.ts";
import { hostsIn } from "../network/hosts.ts";
import type { Copy, Env } from "../sandbox.ts";
import { textOf } from "../trusted.ts";

export const GENERAL_CACHE = ".cache/ralph";
/** Below a seat's home. These outlive it. */
export const CACHES = [
  GENERAL_CACHE,
  ...[".yarn/berry", ".bun/install/cache", ".local/share/pnpm/store", ".cache/puppeteer"],
  ...[".local/share/uv", ".local/share/virtualenvs", ".cargo/registry", ".cargo/git", "go/pkg"],
  ...[".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"],
];

/** Programs on PATH need these, which hold no login. */
const INSTALLATIONS = [
  ...[".nvm", ".volta", ".bun/install/global", ".local/share/pnpm/global", ".local/share/fnm", ".sdkman/candidates"],
  ...[".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".local/pipx", ".local/share/gem/ruby"],
  ...[".gem/ruby", ".rvm", ".ghcup", ".dotnet", ".linuxbrew", ".config/mise", ".tool-versions"],
];
const LIBRARIES = ["lib", "lib64", "libexec", "include"];

/** Where package managers learn of a mirror or a private registry. The files for publishing are not among them. */
const SETTINGS = [
  ...[".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".bunfig.toml", ".config/pip/pip.conf", ".pip/pip.conf"],
  ...[".config/uv/uv.toml", ".config/pypoetry/config.toml", ".cargo/config.toml", ".cargo/config", ".config/go/env"],
  ...[".gemrc", ".bundle/config", ".m2/settings.xml", ".gradle/init.gradle", ".config/composer/config.json"],
];

const LOCATIONS =
  /^(PATH|(LD_LIBRARY|PKG_CONFIG|LIBRARY|C)_?PATH|GOROOT|(JAVA|ANDROID|VOLTA)_HOME|DOTNET_ROOT|NVM_DIR|VIRTUAL_ENV|CONDA_PREFIX|CHROME_BIN)$/;
const CERTIFICATES =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|npm_config_cafile)$/i;
const PREFERENCES =
  /^(LANG|LANGUAGE|LC_\w+|TZ|TERM|SHELL|CI|NO_COLOR|\w+ENV_VERSION|RUSTUP_TOOLCHAIN|GOTOOLCHAIN|UV_PYTHON|(https?|all|no)_proxy)$/i;
const REGISTRIES =
  /^((npm_config|YARN|COREPACK)_\w*(registry|registry_server|offline)|(PIP|UV)_\w*(INDEX|INDEX_URL|TRUSTED_HOST)|GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB|FLAGS))$/i;

export interface Toolchains {
  env: Env;
  readable: string[];
  /** Folders whose `bin` may be on PATH, and which may hold a login beside it. */
  hidden: string[];
  copies: Copy[];
  /** The registries that the user's settings name. */
  hosts: string[];
}

export function toolchainsOf(env: Env, home: string, project: string): Toolchains {
  const passed = Object.entries(env).filter(([name]) =>
    [LOCATIONS, CERTIFICATES, PREFERENCES, REGISTRIES].some((names) => names.test(name)),
  );
  const named = passed.filter(([name]) => name !== "PATH" && (LOCATIONS.test(name) || CERTIFICATES.test(name)));
  const installed = [...Object.values(toolchains(env)), ...INSTALLATIONS.map((path) => join(home, path))];
  const dotted = (existsSync(home) ? readdirSync(home) : []).filter((name) => name.startsWith("."));
  const hidden = [...dotted, "go"].map((name) => join(home, name)).filter((path) => !installed.includes(path));
  const besidePrograms = (env.PATH ?? "")
    .split(":")
    .map((entry) => dirname(entry))
    .filter((path) => hidden.includes(path));

  const npmrc = forInstalling(
    textOf(env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc")) ?? "",
    textOf(join(project, ".npmrc")) ?? "",
    env,
  );
  const texts = [[".npmrc", npmrc], ...SETTINGS.map((path) => [path, textOf(join(home, path))])];
  const settings = texts.flatMap(([path, text]) => (path && text ? { path, text } : []));
  return {
    env: { ...Object.fromEntries(passed), ...toolchains(env) },
    readable: [
      ...installed,
      ...besidePrograms.flatMap((folder) => LIBRARIES.map((name) => join(folder, name))),
      ...named.flatMap(([, value]) => value.split(":")).filter((path) => path.startsWith("/")),
      ...(/^cafile\s*=\s*(\/.*)$/m.exec(npmrc)?.slice(1) ?? []),
    ],
    hidden,
    copies: settings.map(({ path, text }) => ({ path, read: () => text })),
    hosts: settings.flatMap(({ text }) => hostsIn(text.replace(/^\s*[#;].*$|xmlns\S*|schemaLocation="[^"]*"/gm, ""))),
  };
}

/** A login for a registry that no setting names is there for publishing. The user's folders are out of a seat's reach. */
function forInstalling(own: string, projects: string, env: Env): string {
  const named = [...`${own}\n${projects}`.matchAll(/^[^#;=]*registry\s*=.*?\/\/(?:.*@)?([^/\s"']+)/gm)].map(
    ([, host]) => host,
  );
  return own
    .split("\n")
    .filter((line) => {
      const host = /^\s*\/\/([^/]+)\//.exec(line)?.[1];
      return host ? named.includes(host) : !/^\s*(cache|prefix|store-dir|(https?-)?proxy)\s*=/.test(line);
    })
    .join("\n")
    .replace(/\$\{(\w+)\}/g, (whole, name) => env[name] ?? whole);
}
