import { join } from "node:path";
import * as z from "zod";
import { textOf } from "../../sandbox/trusted.ts";
import type { Invocation, Setup } from "../adapter.ts";
import { settingsIn } from "../conventions.ts";

export const RULES = ".claude/settings.json";
/** The user's own, in their checkout. */
const LOCAL = ".claude/settings.local.json";

const List = z.array(z.unknown()).catch([]);
const Rules = z.object({ permissions: z.object({ deny: List, ask: List }) });
const Hook = z.looseObject({ command: z.string().optional() });
const Hooks = z.object({
  hooks: z.record(z.string(), z.array(z.looseObject({ hooks: z.array(Hook) }))),
  disableAllHooks: z.boolean().optional(),
});
const MayHook = z.union([z.object({ hooks: z.object({}) }), z.object({ enabledPlugins: z.object({}) })]);

/** The start of a path into the project's `.claude`, by the variable or from the working folder. */
const BY_VARIABLE = /\$(?:CLAUDE_PROJECT_DIR|\{CLAUDE_PROJECT_DIR\})(?="?\/\.claude\/)/g;
const RELATIVE = /(?<=^|\s)(?:\.\/)?(?=\.claude\/)/g;

const SHELL = "claude-shell";
/** It starts hooks and the model's commands alike through this. Only hooks have the variable. */
const SHELL_SCRIPT = `#!/bin/sh
[ -z "$CLAUDE_PROJECT_DIR" ] || CLAUDE_PROJECT_DIR=$RALPH_CHECKOUT exec /bin/sh -c "$1"
case \${CLAUDE_CODE_SHELL:-$SHELL} in *bash | *zsh) exec "\${CLAUDE_CODE_SHELL:-$SHELL}" -c "$1";; esac
exec bash -c "$1"
`;

function localSettings(project: string | undefined): string | undefined {
  return project && textOf(join(project, LOCAL));
}

/** The rules of the base commit and of the user's checkout. With nobody to ask, it refuses what is under `ask` too. */
export function refused({ base, project, seat }: Setup, kind: "deny" | "ask"): string[] {
  const rules = [base[RULES], localSettings(project)].flatMap(
    (text) => settingsIn(Rules, text)?.permissions[kind] ?? [],
  );
  // One leading slash would stand for Ralph's folder of settings. Two make a path absolute.
  const anchored = (rule: string) =>
    rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool) => `${tool}(/${seat.workdir}/`);
  return rules.flatMap((rule) => (typeof rule === "string" ? anchored(rule) : []));
}

/** The hooks of the user's checkout. Their scripts in `.claude` stay the user's copies, which no story can have changed. */
export function localHooks(project: string | undefined): z.infer<typeof Hooks> | undefined {
  const settings = settingsIn(Hooks, localSettings(project));
  for (const hook of Object.values(settings?.hooks ?? {}).flatMap((groups) => groups.flatMap(({ hooks }) => hooks))) {
    // With `args`, no shell reads the words.
    const own = (word: unknown) => (typeof word === "string" ? word.replace(BY_VARIABLE, () => project ?? "") : word);
    if (Array.isArray(hook.args)) Object.assign(hook, { command: own(hook.command), args: hook.args.map(own) });
    else hook.command &&= hook.command.replace(BY_VARIABLE, "$RALPH_PROJECT").replace(RELATIVE, '"$RALPH_PROJECT"/');
  }
  return settings;
}

/** `CLAUDE_PROJECT_DIR` would name Ralph's folder of settings. For a user with hooks, this makes it the checkout. */
export function hookShell({ home, userEnv, project, seat }: Setup): Pick<Invocation, "files" | "env" | "before"> {
  const texts = [
    localSettings(project),
    home && textOf(join(userEnv?.CLAUDE_CONFIG_DIR ?? join(home, ".claude"), "settings.json")),
  ];
  if (!texts.some((text) => settingsIn(MayHook, text))) return {};
  return {
    files: { [SHELL]: SHELL_SCRIPT },
    before: 'chmod +x "$CLAUDE_CODE_SHELL_PREFIX"',
    env: {
      CLAUDE_CODE_SHELL_PREFIX: join(seat.exchange, SHELL),
      RALPH_CHECKOUT: seat.workdir,
      ...(project && { RALPH_PROJECT: project }),
    },
  };
}
