import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { parse as words } from "shell-quote";
import { parse as toml } from "smol-toml";
import * as z from "zod";
import type { AgentConfig } from "../config/agent.ts";
import { hostsIn } from "../sandbox/network/hosts.ts";
import type { Belongings, Env } from "../sandbox/sandbox.ts";
import { textOf } from "../sandbox/trusted.ts";
import { settingsIn } from "./conventions.ts";
import { HOMES } from "./homes.ts";
import { renewLogin } from "./logins.ts";

const COMMAND_KEY = /^(command|args|bash|notify|apiKeyHelper|to)$/;
const ADDRESS_KEY = /(url|endpoint)$/i;
const SCRIPT = /\.(sh|bash|py|rb|pl|[cm]?[jt]s)$/;
const SCRIPT_FOLDER = /^\.?(hooks|scripts|bin)$/;
const IMPORT = /(?<=(?:^|\s)@)\S+\.md\b/g;
const Table = z.record(z.string(), z.unknown());

/** What a CLI needs of the user's home in a confined seat, and the hosts that its login and settings use. */
export function belongingsOf(
  config: AgentConfig,
  env: Env,
  home: string,
  local?: { project: string; settings: unknown },
): Belongings & { hosts: string[] } {
  const { folders, hosts, withheld = [] } = HOMES[config.name];
  const found: Belongings = { copies: [], shown: [], links: {}, env: {} };
  const settings: unknown[] = [config.mcp, local?.settings];
  const variables = { HOME: home, ...(local && { RALPH_PROJECT: local.project }) };
  for (const { usual, variable = "", ...names } of folders) {
    const folder = env[variable] || join(home, usual);
    const isAtHome = !relative(home, folder).startsWith("..");
    const inSeat = isAtHome ? relative(home, folder) : usual;
    if (env[variable]) found.env = { ...found.env, [variable]: folder };
    if (!isAtHome) found.links[folder] = usual;
    const present = (patterns: string[] = []) =>
      patterns
        .flatMap((it) => matches(folder, it))
        .map((it) => ({ source: join(folder, it), target: join(inSeat, it) }));
    const copy = (source: string, path: string) => ({ path, read: () => without(withheld, textOf(source)) });

    found.shown.push(...present(names.shown));
    for (const { source, target } of present(names.logins))
      found.copies.push({ ...copy(source, target), renew: (text) => renewLogin(source, text) });
    for (const { source, target } of present(names.settings)) {
      found.copies.push(copy(source, target));
      settings.push(parsed(source, copy(source, target).read()));
    }
  }
  found.shown.push(...importedBy(found.shown, home));
  const commands = [...stringsAt(COMMAND_KEY, settings), config.command ?? ""];
  found.shown.push(
    ...commands.flatMap((it) => scriptsIn(it, variables)).map((path) => ({ source: path, target: path })),
  );
  return { ...found, hosts: [...hosts, ...stringsAt(ADDRESS_KEY, settings).flatMap(hostsIn)] };
}

/** The Markdown files that the user's instructions take in with `@path`, and those that these take in. */
function importedBy(shown: Belongings["shown"], home: string): Belongings["shown"] {
  const files = shown.filter(({ source }) => source.endsWith(".md"));
  const given = files.length;
  for (const file of files) {
    for (const [name] of (textOf(file.source) ?? "").matchAll(IMPORT)) {
      const beside = (path: string) => resolve(home, dirname(path), name.replace(/^~(?=\/)/, home));
      const [source, target] = [beside(file.source), beside(file.target)];
      const isShown = [...shown, ...files].some((it) => `${source}/`.startsWith(`${it.source}/`));
      if (!isShown && textOf(source) !== undefined) files.push({ source, target });
    }
  }
  return files.slice(given);
}

function matches(folder: string, pattern: string): string[] {
  if (!pattern.endsWith("*")) return existsSync(join(folder, pattern)) ? [pattern] : [];
  const [parent, start] = [dirname(pattern), basename(pattern).slice(0, -1)];
  const names = existsSync(join(folder, parent)) ? readdirSync(join(folder, parent)) : [];
  const wanted = names.filter((name) => name.startsWith(start) && !name.startsWith("."));
  return wanted.map((name) => join(parent, name)).filter((path) => existsSync(join(folder, path)));
}

function parsed(path: string, text = ""): unknown {
  try {
    return path.endsWith(".toml") ? toml(text) : settingsIn(Table, text);
  } catch {
    return undefined;
  }
}

function without(keys: readonly string[], text: string | undefined): string | undefined {
  const table = keys.length > 0 && settingsIn(Table, text);
  return table
    ? JSON.stringify(Object.fromEntries(Object.entries(table).filter(([key]) => !keys.includes(key))))
    : text;
}

function stringsAt(keys: RegExp, value: unknown, key = ""): string[] {
  if (typeof value === "string") return keys.test(key) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((each) => stringsAt(keys, each, key));
  return Object.entries(value ?? {}).flatMap(([name, each]) => stringsAt(keys, each, name));
}

/** The scripts that a command names, each with its folder if that is one for scripts. Never a file of data. */
function scriptsIn(command: string, variables: Env & { HOME: string }): string[] {
  return [command, ...wordsOf(command, variables)]
    .map((word) => word.replace(/^~(?=\/)/, variables.HOME))
    .filter((path) => isAbsolute(path) && existsSync(path) && !/^\/(usr|s?bin)\//.test(realpathSync(path)))
    .filter((path) => statSync(path).isFile() && (SCRIPT.test(path) || statSync(path).mode & 0o100))
    .map((path) => (SCRIPT_FOLDER.test(basename(dirname(path))) ? dirname(path) : path));
}

function wordsOf(command: string, variables: Env): string[] {
  try {
    return words(command, variables).filter((word) => typeof word === "string");
  } catch {
    return [];
  }
}
