import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Env, Listener } from "./sandbox.ts";
import { execute } from "./trusted.ts";

// Below the ports that Linux and macOS hand out on their own.
const FIRST_PORT = 20_000;
const PORTS_PER_SEAT = 100;
const PORT_RANGES = 127;
const REMOVAL_PATIENCE_MS = 1000;

/** Below a seat's cache. What it holds is found only from the path at which it was made. */
export const NAMED_AFTER_PATH = "virtualenvs";

export interface Folders {
  checkout: string;
  exchange: string;
  home: string;
  /** Outlives `home`, because what `setup` downloads must last as long as the checkout that it prepared. */
  cache: string;
  temp: string;
}

/** Eight hex digits that tell one sandbox from another on the same machine. */
export function fingerprint(root: string): string {
  return createHash("sha256").update(root).digest("hex").slice(0, 8);
}

export function foldersOf(seat: string, temp: string): Folders {
  return {
    checkout: join(seat, "checkout"),
    exchange: join(seat, "exchange"),
    home: join(seat, "home"),
    cache: join(seat, "cache"),
    temp,
  };
}

/** Ranges start at a place set by `root`, so that runs seldom meet either. */
function firstPort(root: string, index: number): number {
  return FIRST_PORT + ((Number.parseInt(fingerprint(root), 16) + index) % PORT_RANGES) * PORTS_PER_SEAT;
}

export function isOutsideRange(root: string, { seat, port }: Listener): boolean {
  const first = firstPort(root, seat);
  return port < first || port >= first + PORTS_PER_SEAT;
}

/** What keeps seats out of each other's way. */
export function seatVariables(root: string, index: number, folders: Folders): Env {
  const first = firstPort(root, index);
  return {
    PWD: folders.checkout,
    TMPDIR: folders.temp,
    RALPH_SLOT: String(index),
    PORT: String(first),
    RALPH_PORT_FIRST: String(first),
    RALPH_PORT_LAST: String(first + PORTS_PER_SEAT - 1),
    // Poetry and Pipenv keep an environment outside the checkout, and name it after the checkout's path.
    POETRY_VIRTUALENVS_PATH: join(folders.cache, NAMED_AFTER_PATH),
    WORKON_HOME: join(folders.cache, NAMED_AFTER_PATH),
  };
}

export function homeVariables({ home, cache }: Folders, env: Env): Env {
  return {
    HOME: home,
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_STATE_HOME: join(home, ".local/state"),
    XDG_DATA_HOME: join(cache, "share"),
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, "npm"),
    CARGO_HOME: join(cache, "cargo"),
    GOPATH: join(cache, "go"),
    PYTHONUSERBASE: join(cache, "python"),
    ...(env.PATH && { PATH: [env.PATH, ...["cargo", "go", "python"].map((it) => join(cache, it, "bin"))].join(":") }),
    ...toolchains(env),
  };
}

/** Shims on PATH, and Playwright, look for the real programs under HOME, unless these variables say where they are. */
export function toolchains(env: Env): Env {
  const defaults = {
    RUSTUP_HOME: ".rustup",
    PYENV_ROOT: ".pyenv",
    RBENV_ROOT: ".rbenv",
    ASDF_DATA_DIR: ".asdf",
    MISE_DATA_DIR: ".local/share/mise",
    PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
  };
  return Object.fromEntries(
    Object.entries(defaults).flatMap(([name, folder]) => {
      const path = env[name] ?? (env.HOME && join(env.HOME, folder));
      return path && existsSync(path) ? [[name, path]] : [];
    }),
  );
}

/** Also removes what a program left read-only, as Go does with its modules. */
export async function remove(folder: string): Promise<void> {
  const attempt = () => rm(folder, { recursive: true, force: true });
  await attempt().catch(async () => {
    await execute("/bin/chmod", ["-R", "u+rwx", folder], { env: {} });
    await attempt();
  });
}

/** For whole checkouts, which `rm` removes several times faster than Node does. */
export async function removeLarge(folder: string): Promise<void> {
  await execute("/bin/rm", ["-rf", "--", folder], { env: {} });
  await remove(folder);
}

/** This process waits a moment for it before it exits, and then leaves the rest to go on without it. */
export function removeInBackground(folder: string): void {
  const script = 'rm -rf -- "$1" || { chmod -R u+rwx "$1"; rm -rf -- "$1"; }';
  const removal = spawn("/bin/sh", ["-c", script, "ralph", folder], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: "ignore",
  });
  removal.on("error", () => {});
  setTimeout(() => removal.unref(), REMOVAL_PATIENCE_MS).unref();
}

export async function empty(folder: string): Promise<void> {
  await remove(folder);
  await mkdir(folder, { recursive: true });
}
