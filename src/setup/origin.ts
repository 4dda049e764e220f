import { existsSync } from "node:fs";
import { shipped, shippedPath } from "./shipped.ts";

export interface Address {
  /** The origin of the repository's pages. */
  server: string;
  owner: string;
  repo: string;
}

const ORIGIN_FILE = "dist/origin.json";
const GITHUB = "https://github.com";

/** Where a workflow finds Ralph's action. */
export interface ActionSource {
  owner: string;
  repo: string;
  ref: string;
}

/** Reads `owner/repo@ref`, with or without the `/action` that a `uses:` line has. */
export function parseAction(text: string): ActionSource | undefined {
  const [, owner, repo, ref] = /^([\w.-]+)\/([\w.-]+)(?:\/action)?@(\w[\w./-]*)$/.exec(text.trim()) ?? [];
  return owner && repo && ref ? { owner, repo, ref } : undefined;
}

export function usesOf({ owner, repo, ref }: ActionSource): string {
  return `${owner}/${repo}/action@${ref}`;
}

export function isPinned({ ref }: ActionSource): boolean {
  return /^[0-9a-f]{40}$/.test(ref);
}

/** The published commit that this copy was built from, if the workflows on `server` can use it. */
export function builtFrom(server = GITHUB): (ActionSource & { server: string }) | undefined {
  const origin: { remotes?: string[]; commit?: string } = existsSync(shippedPath(ORIGIN_FILE))
    ? JSON.parse(shipped(ORIGIN_FILE))
    : {};
  const addresses = (origin.remotes ?? []).flatMap((remote) => addressOf(remote) ?? []);
  const address = [server, GITHUB].flatMap((wanted) => addresses.filter((each) => each.server === wanted))[0];
  return address && origin.commit ? { ...address, ref: origin.commit } : undefined;
}

/** The repository that a git remote's URL names, in any of git's spellings. Nothing for a path on this machine. */
export function addressOf(remote: string): Address | undefined {
  const text = remote.replace(/^git\+/, "").replace(/^(?:[\w.-]+@)?([\w.-]{2,}):(?!\/\/)\/?/, "ssh://$1/");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const [, owner, repo] = /^\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url?.pathname ?? "") ?? [];
  if (!url?.hostname || !owner || !repo) return undefined;
  const host = url.hostname.toLowerCase();
  // People with several accounts give github.com an SSH alias such as github.com-work.
  if (/^(ssh\.|www\.)?github\.com(-\w+)?$/.test(host)) return { server: "https://github.com", owner, repo };
  return { server: url.protocol.startsWith("http") ? url.origin : `https://${host}`, owner, repo };
}
