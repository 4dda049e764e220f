import { isDeepStrictEqual } from "node:util";
import type { Config, Overrides } from "../config/config.ts";
import { CONFIG_PATHS, type FoundConfig, findConfig } from "../config/file.ts";
import { parseConfig } from "../config/parse.ts";
import { limits, tooLarge } from "../plan/limits.ts";
import type { PlanFiles } from "../plan/load.ts";
import { read } from "../store/rest.ts";
import { type Hub, where } from "./client.ts";

/** Thrown instead of downloading a file that no plan may hold. */
export class TooLarge extends Error {}

export function configFileAt(hub: Hub, commit: string): Promise<FoundConfig> {
  return findConfig((path) => read(hub, commit, path));
}

export async function configAt(
  hub: Hub,
  commit: string,
  overrides: Overrides = {},
): Promise<{ config: Config } | { error: string }> {
  const file = await configFileAt(hub, commit);
  return "error" in file ? file : parseConfig(file.text, file.name || CONFIG_PATHS[0], overrides);
}

export async function isConfigChanged(hub: Hub, before: string, after: string): Promise<boolean> {
  return before !== after && !isDeepStrictEqual(await configFileAt(hub, before), await configFileAt(hub, after));
}

export function filesAt(hub: Hub, commit: string): PlanFiles {
  let listing: ReturnType<typeof sizesAt> | undefined;
  function tree(): ReturnType<typeof sizesAt> {
    listing ??= sizesAt(hub, commit);
    return listing;
  }
  return {
    async read(path) {
      const { sizes, truncated } = await tree();
      if ((sizes.get(path) ?? 0) > limits.bytes) throw new TooLarge(tooLarge(path).message);
      return sizes.has(path) || truncated ? read(hub, commit, path) : undefined;
    },
    async list(folder) {
      const prefix = ["", "."].includes(folder) ? "" : `${folder}/`;
      const paths = [...(await tree()).sizes.keys()].filter((path) => path.startsWith(prefix));
      return paths.length > 0 ? paths : undefined;
    },
  };
}

async function sizesAt(hub: Hub, commit: string): Promise<{ sizes: Map<string, number>; truncated: boolean }> {
  const { data } = await hub.octokit.git.getTree({ ...where(hub), tree_sha: commit, recursive: "1" });
  const files = data.tree.filter(({ type }) => type === "blob");
  return { sizes: new Map(files.map(({ path, size = 0 }) => [path, size])), truncated: data.truncated };
}
