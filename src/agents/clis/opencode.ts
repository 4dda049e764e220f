import * as z from "zod";
import { type Adapter, flag, type Setup, variablesIn } from "../adapter.ts";
import { historyOf } from "../conversation.ts";
import { verdictOn } from "../faults.ts";
import { providerAccess, providerOf } from "../providers.ts";
import { count, toolInput } from "../watcher.ts";
import { conventionsIn, OPENCODE_RULES, permissionIn } from "./opencode-conventions.ts";

/** What OpenCode's libraries want after the address that the vendor's own CLI takes. */
const VERSIONS: Record<string, string> = { anthropic: "/v1", google: "/v1beta" };

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step_start"), sessionID: z.string().optional() }),
  z.object({ type: z.literal("text"), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal("tool_use"),
    part: z.object({ tool: z.string(), state: z.object({ input: toolInput }) }),
  }),
  z.object({
    type: z.literal("step_finish"),
    part: z.object({
      reason: z.string().optional(),
      cost: count,
      tokens: z.object({
        input: count,
        output: count,
        reasoning: count,
        cache: z.object({ read: count, write: count }),
      }),
    }),
  }),
  z.object({
    type: z.literal("error"),
    sessionID: z.string().optional(),
    error: z.object({
      name: z.string(),
      data: z.object({ message: z.string().optional(), statusCode: z.number().optional() }).default({}),
    }),
  }),
]);

/** With a key, its sessions go to this database. With a login they go to the user's, which may hold that login. */
const DATABASE = "opencode.db";
const EXPORT = '(cd "$1" && { "$3" export "$2" >session.json || rm session.json; })';
/** Only an import moves a session to the folder that OpenCode runs in. */
const BRING = `
if [ -f "$1/${DATABASE}" ]; then ${EXPORT}; rm "$1/${DATABASE}"*; fi
"$3" import "$1/session.json"
rm "$1/session.json"`;
const TAKE = `
[ ! -f "$1/${DATABASE}" ] || exit 0
${EXPORT}
cd "$1"
"$3" session delete "$2"`;

export const opencode: Adapter = {
  program: "opencode",
  npm: { name: "opencode-ai", version: "1.19.5" },
  login: "opencode auth login",
  access: providerAccess,
  accessFiles: (env) => [
    ...["opencode.json", "opencode.jsonc", "config.json"].map(
      (name) => `${env.XDG_CONFIG_HOME ?? `${env.HOME}/.config`}/opencode/${name}`,
    ),
    `${env.XDG_DATA_HOME ?? `${env.HOME}/.local/share`}/opencode/auth.json`,
  ],
  // Its plugins load even with the project's config off.
  distrusted: [".opencode", "opencode.json", "opencode.jsonc"],
  rules: OPENCODE_RULES,
  history: { bring: BRING, take: TAKE },
  launch: (setup) => ({
    args: [
      // Without a title, it would ask a model for one.
      ...["run", "--format", "json", "--auto", "--title", "Ralph"],
      ...flag("--session", setup.earlier && setup.id),
      ...flag("--model", setup.config.model),
      ...flag("--variant", setup.config.effort),
      ...(setup.config.args ?? []),
    ],
    // Escaped, since it would put a file in the place of these words, and refuse to start without it.
    files: { "opencode.json": JSON.stringify(settings(setup)).replaceAll("{file:", "\\u007bfile:") },
    env: {
      OPENCODE_CONFIG: `${setup.seat.exchange}/opencode.json`,
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      ...(hasKey(setup) && { OPENCODE_DB: `${historyOf(setup.seat)}/${DATABASE}` }),
    },
  }),
  follow: (watcher) =>
    watcher.events(Event, (event) => {
      if ("sessionID" in event) watcher.id ??= event.sessionID;
      // It prints a tool call only when that is over, so the whole step stands for it.
      if (event.type === "step_start") watcher.activity.open("step");
      if (event.type === "step_finish" || event.type === "error") watcher.activity.close("step");
      if (event.type === "text") watcher.message(event.part.text);
      else if (event.type === "tool_use") watcher.call(event.part.tool, event.part.state.input);
      else if (event.type === "step_finish") {
        const { input, output, reasoning, cache } = event.part.tokens;
        watcher.charge({
          input: input + cache.write,
          cached: cache.read,
          output: output + reasoning,
          usd: event.part.cost,
        });
        watcher.verdict = verdictOn(event.part.reason);
      } else if (event.type === "error") {
        const { name, data } = event.error;
        watcher.verdict = {
          message: data.message ?? name,
          status: name === "ProviderAuthError" ? 401 : data.statusCode,
          cause: name === "ContextOverflowError" ? "overflow" : undefined,
        };
      }
    }),
};

function hasKey({ config, env }: Setup): boolean {
  return providerAccess(config, env).credentials.some((name) => env[name]);
}

function settings({ config, env, seat, base: rules }: Setup): object {
  const provider = providerOf(config, env);
  const { api } = providerAccess(config, env);
  const [key = ""] = api?.keys ?? [];
  const base = api && env[api.variable];
  const options = {
    baseURL: base && base + (VERSIONS[provider] ?? ""),
    apiKey: env[key] && `{env:${key}}`,
  };
  const servers = Object.entries(config.mcp ?? {}).map(([name, server]) => [
    name,
    "url" in server
      ? { type: "remote", ...server }
      : { type: "local", command: [server.command, ...server.args], environment: variablesIn(env, server.env) },
  ]);
  return {
    ...conventionsIn(seat, rules),
    permission: permissionIn(rules),
    share: "disabled",
    snapshot: false,
    mcp: Object.fromEntries(servers),
    ...(options.apiKey && { provider: { [provider]: { options } } }),
  };
}
