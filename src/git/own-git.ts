import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filterAttributes, filterSettings, lfsFilter } from "./filters.ts";
import { objectId, type Repository } from "./repository.ts";

/** Never part of a story, even in a project too young to have a .gitignore. */
const NEVER_COMMITTED = [
  ...["node_modules/", "__pycache__/", ".pytest_cache/", ".venv/", ".DS_Store", "/.ralph/"],
  ...[".env", ".env.local", ".env.*.local"],
];

/** The ignore rules that hold besides the checkout's own. */
export function ignoreRules({ userRules }: Repository): string[] {
  return [...userRules.ignored, ...NEVER_COMMITTED];
}

/** Gives a checkout a fresh `.git` for the agent's use, which borrows the harness's objects. */
export function writeOwnGit(repository: Repository, checkout: string, head: string, index: string): void {
  const git = join(checkout, ".git");
  const { folder, author, largeFiles, detours } = repository;
  rmSync(git, { recursive: true, force: true });
  for (const part of ["objects/info", "refs/heads", "info"]) mkdirSync(join(git, part), { recursive: true });
  const settings = {
    "core.repositoryformatversion": "0",
    "commit.gpgsign": "false",
    "gc.auto": "0",
    "user.name": author.name,
    "user.email": author.email,
    ...filterSettings(lfsFilter(join(git, "lfs/objects"), largeFiles.folder, "/dev/null"), detours),
    ...Object.fromEntries([...repository.shownRemotes].flatMap(remoteSettings)),
  };
  writeFileSync(join(git, "config"), Object.entries(settings).map(configLines).join(""));
  writeFileSync(join(git, "HEAD"), "ref: refs/heads/story\n");
  writeFileSync(join(git, "refs/heads/story"), `${objectId(head)}\n`);
  writeFileSync(join(git, "objects/info/alternates"), `${join(folder, "objects")}\n`);
  writeFileSync(join(git, "info/exclude"), `${ignoreRules(repository).join("\n")}\n`);
  if (detours) writeFileSync(join(git, "info/attributes"), filterAttributes(detours));
  copyFileSync(index, join(git, "index"));
  if (existsSync(join(folder, "shallow"))) copyFileSync(join(folder, "shallow"), join(git, "shallow"));
}

/** A remote that can be read with the rights that the agent has anyway, and never pushed to. */
function remoteSettings([name, address]: [string, string]): [string, string][] {
  const url = withoutCredentials(address);
  if (!url) return [];
  return [
    [`remote.${name}.url`, url],
    [`remote.${name}.pushurl`, "/dev/null"],
    [`remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`],
  ];
}

/** Nothing for an address that may hold credentials where they cannot be told, such as a remote helper's. */
function withoutCredentials(address: string): string | undefined {
  if (/^[\w+.-]+::|^[^/@]*:[^/@]*@|\p{Cc}/u.test(address)) return undefined;
  if (!address.includes("://")) return address;
  if (!URL.canParse(address)) return undefined;
  const url = new URL(address);
  // Over HTTP, a token may stand in the user's place.
  return Object.assign(url, { username: url.protocol.includes("ssh") ? url.username : "", password: "", search: "" })
    .href;
}

function configLines([key, value]: [string, string]): string {
  const [section, ...inner] = key.split(".");
  const name = inner.pop();
  const subsection = inner.length > 0 ? ` ${JSON.stringify(inner.join("."))}` : "";
  return `[${section}${subsection}]\n${name} = ${JSON.stringify(value)}\n`;
}
