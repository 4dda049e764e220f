import type { AgentConfig } from "../config/agent.ts";
import type { Env, Exit, Launch, Seat } from "../sandbox/sandbox.ts";
import type { Conversation, Ending } from "./agent.ts";
import type { Rearrange } from "./caching.ts";
import type { Watcher } from "./watcher.ts";

/** A model's API, for the key proxy. */
export interface Api {
  url: string;
  /** The variable that sends calls elsewhere. */
  variable: string;
  /** The variables whose values are sent to it. */
  keys: readonly string[];
  /** What a session needs, below `url`. */
  paths: RegExp;
}

/** How a CLI reaches its model. */
export interface Access {
  /** Any one of these variables will do. The first is the usual one. */
  credentials: readonly string[];
  /** The CLI's other variables. */
  settings?: readonly string[];
  api?: Api;
}

export interface Setup {
  config: AgentConfig;
  seat: Seat;
  /** The agent's own variables. */
  env: Env;
  /** The base commit's files under the adapter's `rules`. */
  base: Record<string, string>;
  prompt: string;
  /** The opening of the conversation's first prompt, which other sessions have too. */
  shared?: string;
  budgetUsd?: number;
  /** The home folder, where the CLI may be signed in. */
  home?: string;
  /** The user's variables, which may name other places than `home` for their settings. */
  userEnv?: Env;
  /** In a local run, the user's own checkout. */
  project?: string;
  /** Of the conversation: a new UUID, unless it is resumed. */
  id: string;
  /** When it is resumed: its session files, which are also in the seat's history folder. */
  earlier?: Conversation["files"];
}

export interface Invocation extends Pick<Launch, "args" | "env" | "stdin" | "stopSignal"> {
  /** Takes the place of both `program` and the config's `path`. */
  command?: string;
  /** Written below the seat's exchange folder. */
  files?: Record<string, string>;
  /** Lie in the checkout for the length of the session. */
  overlay?: Record<string, string>;
  /** Are out of the checkout for that long, as the adapter's own are. */
  distrusted?: readonly string[];
  /** Scripts like those of `History`, for what must lie outside the exchange folder while the CLI runs. */
  before?: string;
  after?: string;
  /** A script like those of `History`. It runs once the CLI has ended, and what it prints is read as more events. */
  report?: string;
}

/**
 * How a CLI's session files pass through the seat's history folder. The scripts run in the seat with the CLI's
 * variables, and get that folder, the conversation's id and the CLI's path.
 */
interface History {
  /** Changes a file on its way into a seat. */
  revise?(bytes: Buffer): Buffer | string;
  /** Puts the files where the CLI looks for them. */
  bring?: string;
  /** Moves the files to the folder, so that none stays in the user's own history. */
  take?: string;
}

/** All that Ralph knows about one agent CLI. */
export interface Adapter {
  program: string;
  /** The pinned release. */
  npm?: { name: string; version: string };
  /** The pinned release of a CLI that is not on npm: a gzipped tar file by Node's name for the processor. */
  archive?: { url(arch: string): string; program: string };
  /** The oldest Node that it runs on. */
  node?: string;
  /** The command with which a person signs in. */
  login?: string;
  access(config: AgentConfig, env: Env): Access;
  /** Where nobody is signed in, each of these variables takes its value from another. */
  aliases?: Record<string, string>;
  /** The user's files in which an address or a key would win over the variables, and so clash with the key proxy. */
  accessFiles?(env: Env): string[];
  /** Paths in the checkout from which it would run programs, and which no flag turns off. */
  distrusted?: readonly string[];
  /** Paths in the repository that say what it must not do. */
  rules?: readonly string[];
  /** What it is given of the settings in the user's own checkout, whose scripts a confined seat must see. */
  projectSettings?(project: string): unknown;
  /** Absent when it cannot resume a conversation. */
  history?: History;
  /** For the key proxy, where no flag can make its calls cacheable across seats. */
  rearrange?: Rearrange;
  launch(setup: Setup): Invocation | { error: string };
  /** Gives the function that takes each line of standard output. */
  follow(watcher: Watcher, setup: Setup): (line: string) => void;
  /** For a CLI whose exit says more than its events. */
  ending?(exit: Exit, watcher: Watcher): Ending | undefined;
}

export function flag(name: string, value: string | undefined): string[] {
  return value ? [name, value] : [];
}

/** Tests an argument, which may carry its value after `=`. */
export function isFlag(...names: string[]): (arg: string) => boolean {
  return (arg) => names.includes(arg.replace(/=.*/s, ""));
}

export function variablesIn(env: Env, names: readonly string[]): Env {
  return Object.fromEntries(names.flatMap((name) => (env[name]?.trim() ? [[name, env[name]]] : [])));
}

/** The config's MCP servers, in the shape that most CLIs read. */
export function mcpServers({ config: { mcp = {} }, env }: Pick<Setup, "config" | "env">, extra: object = {}) {
  return Object.fromEntries(
    Object.entries(mcp).map(([name, server]) => [
      name,
      "url" in server
        ? { ...extra, type: "http", ...server }
        : { ...extra, ...server, env: variablesIn(env, server.env) },
    ]),
  );
}

export function hasMcp({ mcp = {} }: AgentConfig): boolean {
  return Object.keys(mcp).length > 0;
}
