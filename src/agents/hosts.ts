import type { AgentConfig } from "../config/agent.ts";
import { hostsIn, servicesIn } from "../sandbox/network/hosts.ts";
import type { Belongings, Env, Seat } from "../sandbox/sandbox.ts";
import { type Api, variablesIn } from "./adapter.ts";
import { GOOGLE_KEY_FILE } from "./providers.ts";

/** Where each credential that the key proxy cannot hold is used. */
function hostsByCredential(env: Env): Record<string, string[]> {
  const aws = env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? "us-east-1";
  const bedrock = ["bedrock", "bedrock-runtime", "sts"].map((service) => `${service}.${aws}.amazonaws.com`);
  const regions = [env.CLOUD_ML_REGION, env.GOOGLE_CLOUD_LOCATION, "us-east5", "us-central1"].filter(Boolean);
  const vertex = [...regions.map((region) => `${region}-aiplatform`), "aiplatform", "oauth2", "www"].map(
    (service) => `${service}.googleapis.com`,
  );
  const github = env.COPILOT_GH_HOST?.replace(/^\w+:\/\//, "");
  return {
    AWS_BEARER_TOKEN_BEDROCK: bedrock,
    AWS_ACCESS_KEY_ID: bedrock,
    [GOOGLE_KEY_FILE]: vertex,
    GOOGLE_API_KEY: vertex,
    CODEX_ACCESS_TOKEN: ["chatgpt.com", "auth.openai.com"],
    COPILOT_GITHUB_TOKEN: github ? [`*.${github}`] : ["api.github.com", "*.githubcopilot.com"],
    AMP_API_KEY: ["ampcode.com", "*.ampcode.com"],
    CURSOR_API_KEY: ["*.cursor.sh", "*.cursor.com"],
    KIRO_API_KEY: ["*.kiro.dev", "q.us-east-1.amazonaws.com", "q.eu-central-1.amazonaws.com"],
  };
}

/** The price list knows the address of most providers that OpenCode and pi can use. */
async function providerHosts({ model = "" }: AgentConfig): Promise<string[]> {
  if (!model.includes("/")) return [];
  const { findProvider } = await import("@pydantic/genai-prices");
  const pattern = findProvider({ providerId: model.slice(0, model.indexOf("/")) })?.api_pattern ?? "";
  return hostsIn(pattern.replaceAll("\\.", "."));
}

/** What an agent has to reach: its MCP servers and, unless the key proxy calls it, its model. */
export async function hostsOf(
  config: AgentConfig,
  own: Env,
  api: Api | undefined,
  isProxied: boolean,
): Promise<string[]> {
  const servers = Object.values(config.mcp ?? {}).flatMap((server) =>
    "url" in server ? hostsIn(server.url) : servicesIn(variablesIn(own, server.env)),
  );
  // Without its catalogue, OpenCode refuses any model that is newer than itself.
  if (config.name === "opencode") servers.push("models.opencode.ai");
  if (isProxied) return servers;
  const known = Object.entries(hostsByCredential(own)).flatMap(([name, hosts]) => (own[name] ? hosts : []));
  const model = api ? hostsIn(api.url) : known.length > 0 ? known : await providerHosts(config);
  return [...servers, ...model, ...known, ...servicesIn(own)];
}

export function reaching(seat: Seat, hosts: readonly string[], belongings?: Belongings): Seat {
  return {
    ...seat,
    run: (launch) =>
      seat.run({ ...launch, belongings: belongings ?? launch.belongings, hosts: [...(launch.hosts ?? []), ...hosts] }),
  };
}
