import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findRegistries, npmSettings, PLACEHOLDER } from "../sandbox/registries/logins.ts";
import { type Detours, openRegistryProxies } from "../sandbox/registries/proxy.ts";
import type { Env } from "../sandbox/sandbox.ts";
import type { Base } from "./base.ts";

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
  const { localised, detours, close } = await openRegistryProxies(registries, env);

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
  return { env: variables, detours, close };
}
