import { type Hub, where } from "./client.ts";

const LARGEST_BYTES = 10 * 1024 * 1024;
const TIMEOUT_MS = 30_000;
const IMAGE_HOSTS = ["https://user-images.githubusercontent.com", "https://private-user-images.githubusercontent.com"];

/** Fetches a file that was attached on GitHub, and nothing else: a plan's author must not aim the runner's requests. */
export async function downloadAttachment(
  hub: Hub,
  issue: number | undefined,
  address: string,
): Promise<Uint8Array | undefined> {
  if (!isAttachment(hub.url, address)) return undefined;
  const signed = issue && (await signedAddress(hub, issue, address).catch(() => undefined));
  return download(signed || address);
}

/** Without a token or a repository, as in a local run, only github.com's public attachments can be had. */
export async function downloadPublicAttachment(address: string): Promise<Uint8Array | undefined> {
  return isAttachment("https://github.com", address) ? download(address) : undefined;
}

async function download(source: string): Promise<Uint8Array | undefined> {
  try {
    const reply = await fetch(source, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of reply.body ?? []) {
      size += chunk.length;
      if (size > LARGEST_BYTES) return undefined;
      chunks.push(chunk);
    }
    return reply.ok ? Buffer.concat(chunks) : undefined;
  } catch {
    return undefined;
  }
}

function isAttachment(repositoryUrl: string, address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { href, origin, pathname } = new URL(address);
  const server = new URL(repositoryUrl).origin;
  if (server === "https://github.com" && IMAGE_HOSTS.includes(origin)) return true;
  const folders = [`${server}/user-attachments/`, `${repositoryUrl}/assets/`, `${repositoryUrl}/files/`];
  return folders.some((folder) => href.startsWith(folder)) && !/%2f|%5c/i.test(pathname);
}

/** A private repository's images open only by the short-lived addresses in the issue as GitHub renders it. */
async function signedAddress(hub: Hub, issue: number, address: string): Promise<string | undefined> {
  const asset = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.exec(address)?.[0];
  if (!asset) return undefined;
  const { data } = await hub.octokit.issues.get({ ...where(hub), issue_number: issue, mediaType: { format: "full" } });
  const addresses = data.body_html?.match(/https:\/\/private-user-images\.githubusercontent\.com\/[^"\s<]+/g);
  return addresses?.find((signed) => signed.includes(asset));
}
