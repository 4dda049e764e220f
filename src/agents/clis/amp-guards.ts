import * as z from "zod";
import { textOf } from "../../sandbox/trusted.ts";
import type { Setup } from "../adapter.ts";
import { settingsIn } from "../conventions.ts";

const NAMES = ["settings.json", "settings.jsonc"];
export const AMP_RULES = NAMES.map((name) => `.amp/${name}`);

const Guards = z.object({
  "amp.hooks": z.unknown().optional(),
  "amp.permissions": z.array(z.looseObject({ action: z.string() })).catch([]),
  "amp.tools.disable": z.array(z.string()).catch([]),
});

function guardsIn(texts: readonly (string | undefined)[]): z.infer<typeof Guards> {
  return settingsIn(Guards, texts.find(Boolean)) ?? Guards.parse({});
}

/** The user's hooks and rules, and the base commit's rules that start no program. What they do not cover is allowed. */
export function guardsOf({ home, userEnv, base }: Setup): object {
  const folder = `${userEnv?.XDG_CONFIG_HOME || `${home}/.config`}/amp`;
  const own = guardsIn(home ? NAMES.map((name) => textOf(`${folder}/${name}`)) : []);
  const team = guardsIn(AMP_RULES.map((path) => base[path]));
  // The first rule that matches wins, so the user's closing allowances would hide the repository's rules.
  const limiting = (rules: (typeof own)["amp.permissions"]) =>
    rules.slice(0, rules.findLastIndex(({ action }) => action !== "allow") + 1);
  const rules = [own["amp.permissions"], team["amp.permissions"].filter(({ action }) => action !== "delegate")].flatMap(
    limiting,
  );
  return {
    "amp.hooks": own["amp.hooks"],
    "amp.tools.disable": [...own["amp.tools.disable"], ...team["amp.tools.disable"]],
    "amp.dangerouslyAllowAll": rules.length === 0,
    ...(rules.length > 0 && { "amp.permissions": [...rules, { tool: "*", action: "allow" }] }),
  };
}
