import { stringify } from "smol-toml";
import * as z from "zod";
import { textOf } from "../../sandbox/trusted.ts";
import type { Setup } from "../adapter.ts";
import { settingsIn } from "../conventions.ts";

export const SETTINGS = ".gemini/settings.json";
export const GEMINI_RULES = [SETTINGS];
/** The highest that a policy may have. */
const PRIORITY = 999;

const Excluded = z.object({ exclude: z.array(z.string()) });
const Guards = z.object({ hooks: z.unknown(), hooksConfig: z.unknown(), tools: Excluded.optional().catch(undefined) });

/** The user's hooks and excluded tools, for a session that runs on Ralph's settings. */
export function ownGuards({ home }: Setup): object | undefined {
  return home ? settingsIn(Guards.partial(), textOf(`${home}/${SETTINGS}`)) : undefined;
}

/** The tools that the base commit excludes, as a policy beside the user's own. */
export function policyOf({ base, home, seat }: Setup): { args: string[]; files: Record<string, string> } {
  const excluded = settingsIn(z.object({ tools: Excluded }), base[SETTINGS])?.tools.exclude ?? [];
  const rule = excluded.map((entry) => {
    const [, toolName = entry, commandPrefix] = /^(\w+)\((.+)\)$/.exec(entry) ?? [];
    const match = commandPrefix ? { toolName: "run_shell_command", commandPrefix } : { toolName };
    return { ...match, decision: "deny", priority: PRIORITY };
  });
  const folders = [...(home ? [`${home}/.gemini/policies`] : []), `${seat.exchange}/policies`];
  return {
    args: folders.flatMap((folder) => ["--policy", folder]),
    files: rule.length > 0 ? { "policies/base.toml": stringify({ rule }) } : {},
  };
}
