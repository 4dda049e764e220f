import { realpathSync, renameSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { textOf } from "../sandbox/trusted.ts";
import { parseJson } from "./watcher.ts";

const REFRESHED_KEY = /token|access|refresh|expir/i;
/** Some CLIs run a value that starts with `!`, or fill in `$…` and `{…}`. */
const TOKEN = /^\w[\w.~+/=:;-]*$/;
/** CLIs refresh about five minutes ahead. */
const DUE_WITHIN_MS = 15 * 60_000;
const Table = z.record(z.string(), z.unknown());

/** Takes the refreshed tokens of a seat's copy into the user's login file, and nothing else that the seat wrote. */
export function renewLogin(path: string, copy: string): void {
  const own = parseJson(Table, textOf(path) ?? "");
  const next = JSON.stringify(renewed(own, parseJson(Table, copy), ""));
  if (!own || next === JSON.stringify(own)) return;
  const real = realpathSync(path);
  writeFileSync(`${real}.${process.pid}`, next, { mode: 0o600 });
  renameSync(`${real}.${process.pid}`, real);
}

/** Only the vendor can tell whose tokens a seat hands in, so none are taken while the user's own have time left. */
function isDue(login: Record<string, unknown>): boolean {
  const end = login.expiresAt ?? login.expiry_date ?? login.expires;
  return typeof end !== "number" || end < Date.now() + DUE_WITHIN_MS;
}

function renewed(own: unknown, given: unknown, key: string): unknown {
  const [ours, theirs] = [Table.safeParse(own).data, Table.safeParse(given).data];
  if (ours && !isDue(ours)) return own;
  if (ours)
    return Object.fromEntries(Object.entries(ours).map(([name, it]) => [name, renewed(it, theirs?.[name], name)]));
  const isToken = typeof given === "number" || (typeof given === "string" && TOKEN.test(given));
  return REFRESHED_KEY.test(key) && typeof given === typeof own && isToken ? given : own;
}
