import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Detours } from "../git/filters.ts";
import type { Env } from "../sandbox/sandbox.ts";
import type { Base } from "./base.ts";
import { findRegistries, npmSettings } from "./registries.ts";
import { openRegistryProxy } from "./registry-proxy.ts";

const NAME_REGISTRIES = [
  ".npmrc",
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  ".yarnrc",
  "uv.lock",
];
/** Package managers refuse an `.npmrc` whose variable is unset. */
const PLACEHOLDER = "held-by-ralph";

export interface PrivatePackages {
  /** For every seat. It holds no credential. */
  env: Env;
  detours?: Detours;
  close(): Promise<void>;
}

/** Puts a proxy before each registry that one of `credentials` is for. Seats may read `folder`. */
export async function openPrivatePackages(
  credentials: readonly string[],
  env: Env,
  base: Base,
  folder: string,
): Promise<PrivatePackages | { error: string }> {
  if (credentials.length === 0) return { env: {}, async close() {} };
  // `actions/setup-node` writes this file for its `registry-url`.
  const jobFile = env.NPM_CONFIG_USERCONFIG ? await readFile(env.NPM_CONFIG_USERCONFIG, "utf8").catch(() => "") : "";
  const files = await base.texts(".npmrc");
  const registries = findRegistries(credentials, env, npmSettings([jobFile, ...files.toReversed()]));
  if ("error" in registries) return registries;
  const origins = [...new Set(registries.map(({ url }) => url.origin))];
  const proxies = await Promise.all(
    origins.map((origin) =>
      openRegistryProxy(
        origin,
        registries.filter(({ url }) => url.origin === origin),
        env,
      ),
    ),
  );
  const localised = (address: string) =>
    proxies.reduce(
      (text, { real, local }) => (`${text}/`.startsWith(`${real}/`) ? text.replace(real, local) : text),
      address,
    );

  const variables = Object.fromEntries(credentials.map((name) => [name, PLACEHOLDER]));
  for (const { url, addressIn } of registries) for (const name of addressIn) variables[name] = localised(url.href);
  if (jobFile) {
    const addresses = [...npmSettings([jobFile])].filter(([key]) => /(^|:)registry$/.test(key));
    variables.NPM_CONFIG_USERCONFIG = join(folder, "npmrc");
    await mkdir(folder, { recursive: true });
    await writeFile(
      variables.NPM_CONFIG_USERCONFIG,
      addresses.map(([key, url]) => `${key}=${localised(url)}\n`).join(""),
    );
  }
  return {
    env: variables,
    detours: { files: NAME_REGISTRIES, origins: proxies },
    async close() {
      await Promise.all(proxies.map((proxy) => proxy.close()));
    },
  };
}
