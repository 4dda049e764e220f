import { execute, runInTerminal } from "../../sandbox/trusted.ts";
import type { Address } from "../../setup/origin.ts";
import { environment } from "../home.ts";

/** Where the environment has no token, takes that of `gh`. It reaches Ralph's own requests, and no gate or agent. */
export async function borrowToken(address: Address | undefined): Promise<void> {
  if (!address) return;
  const { host } = new URL(address.server);
  const { GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN, GH_HOST } = environment;
  const isDotCom = address.server === "https://github.com";
  if (isDotCom ? GH_TOKEN || GITHUB_TOKEN : GH_ENTERPRISE_TOKEN || host !== GH_HOST) return;
  const reply = await execute("gh", ["auth", "token", "--hostname", host], { env: environment }).catch(() => undefined);
  if (reply?.code === 0) process.env[isDotCom ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN"] = reply.stdout.toString().trim();
}

/** The value goes by standard input, which other processes cannot list. Without one, `gh` asks the terminal for it. */
export async function storeSecret({ server, owner, repo }: Address, name: string, value?: string): Promise<void> {
  const args = ["secret", "set", name, "--repo", `${new URL(server).host}/${owner}/${repo}`];
  if (value === undefined) {
    if (!(await runInTerminal("gh", args, environment))) throw new Error(`gh did not store ${name}.`);
    return;
  }
  const { code, stderr } = await execute("gh", args, { env: environment, input: value });
  if (code !== 0) throw new Error(`gh did not store ${name}: ${stderr.replaceAll(value, "***").trim()}`);
}
