import * as z from "zod";
import { type Adapter, flag, mcpServers } from "../adapter.ts";
import { AMP_RULES, guardsOf } from "./amp-guards.ts";
import { hear, hearResults, Message, Results } from "./claude-message.ts";

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), error: z.string().optional() }),
  z.object({ type: z.literal("assistant"), message: Message }),
  Results,
  z.object({ type: z.literal("result"), is_error: z.boolean(), error: z.string().default("Amp failed.") }),
]);

export const amp: Adapter = {
  program: "amp",
  npm: { name: "@ampcode/cli", version: "0.0.1790142911-g7618fb" },
  login: "amp login",
  access: () => ({ credentials: ["AMP_API_KEY"], settings: ["AMP_URL"] }),
  distrusted: [".amp"],
  rules: AMP_RULES,
  launch(setup) {
    const { config, seat } = setup;
    const settings = {
      ...guardsOf(setup),
      "amp.updates.mode": "disabled",
      "amp.mcpServers": mcpServers(setup),
    };
    return {
      args: [
        ...["--stream-json", "--no-ide", "--settings-file", `${seat.exchange}/amp.json`],
        // A mode chooses both the model and its effort.
        ...flag("--mode", config.model ?? config.effort),
        ...(config.args ?? []),
        "--execute",
      ],
      files: { "amp.json": JSON.stringify(settings) },
    };
  },
  follow: (watcher) =>
    watcher.events(Event, (event) => {
      if (event.type === "assistant") hear(watcher, event.message);
      else if (event.type === "user") hearResults(watcher, event);
      else if (event.type === "result") {
        watcher.verdict = event.is_error ? { message: event.error } : "finished";
        watcher.activity.conclude();
      } else if (event.error) watcher.verdict = { message: event.error };
    }),
};
