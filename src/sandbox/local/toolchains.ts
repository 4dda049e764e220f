// What the user's toolchains and package managers need of their home and their environment.
import { join } from "node:path";
import { toolchains } from "../layout.ts";
import type { Env } from "../sandbox.ts";

export const GENERAL_CACHE = ".cache/ralph";
/** Unless told, pnpm keeps its store in the checkout, as it cannot link from one mount to another. */
export const PNPM_STORE = `${GENERAL_CACHE}/pnpm-store`;
/** Below a seat's home. These outlive it. */
export const CACHES = [
  GENERAL_CACHE,
  ...[".yarn/berry", ".bun/install/cache", ".cache/puppeteer"],
  ...[".local/share/uv", ".local/share/virtualenvs", ".cargo/registry", ".cargo/git", "go/pkg"],
  ...[".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"],
];

/** Programs on PATH need these, which hold no login. */
const INSTALLATIONS = [
  ...[".nvm", ".volta", ".bun/install/global", ".local/share/pnpm/global", ".local/share/fnm", ".sdkman/candidates"],
  ...[".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".local/pipx", ".local/share/gem/ruby"],
  ...[".gem/ruby", ".rvm", ".ghcup", ".dotnet", ".linuxbrew", ".config/mise", ".tool-versions"],
  ...[".local/share/pnpm/.tools", ".local/share/pnpm/nodejs"],
];

const LOCATIONS =
  /^(PATH|(LD_LIBRARY|PKG_CONFIG|LIBRARY|C)_?PATH|GOROOT|(JAVA|ANDROID|VOLTA)_HOME|DOTNET_ROOT|NVM_DIR|VIRTUAL_ENV|CONDA_PREFIX|CHROME_BIN)$/;
const CERTIFICATES =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|npm_config_cafile)$/i;
const PREFERENCES =
  /^(LANG|LANGUAGE|LC_\w+|TZ|TERM|SHELL|CI|NO_COLOR|\w+ENV_VERSION|RUSTUP_TOOLCHAIN|GOTOOLCHAIN|UV_PYTHON|(https?|all|no)_proxy)$/i;

export function toolchainsOf(env: Env, home: string): { env: Env; readable: string[] } {
  const passed = Object.entries(env).filter(([name]) =>
    [LOCATIONS, CERTIFICATES, PREFERENCES].some((names) => names.test(name)),
  );
  const named = passed.filter(([name]) => name !== "PATH" && (LOCATIONS.test(name) || CERTIFICATES.test(name)));
  return {
    env: { ...Object.fromEntries(passed), ...toolchains(env) },
    readable: [
      ...Object.values(toolchains(env)),
      ...INSTALLATIONS.map((path) => join(home, path)),
      ...named.flatMap(([, value]) => value.split(":")).filter((path) => path.startsWith("/")),
    ],
  };
}
