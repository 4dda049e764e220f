import { quote } from "shell-quote";
import type { Detours } from "../sandbox/registries/proxy.ts";

/** Shell commands that convert a file on its way into a checkout (`smudge`) and back (`clean`). */
interface Filter {
  clean: string;
  smudge: string;
}

/**
 * Git LFS's two conversions. The `git-lfs` program is not used, because it obeys the checkout's `.lfsconfig`, which an
 * agent can write. Each object that is stored, or found missing, is logged as `<oid> <size> <path>` and a NUL.
 */
const LFS = String.raw`
set -e
mode=$1 store=$2 shared=$3 log=$4 path=$5
file=$(mktemp)
trap 'rm -f "$file"' EXIT
cat >"$file"
field() { head -c 1024 "$file" | LC_ALL=C sed -n -e '1{/^version https:..git-lfs/!q;}' -e "/^$1\$/{s//\\1/p;q;}"; }
locate() { object=$(echo "$oid" | sed 's|\(..\)\(..\).*|\1/\2/&|'); }
oid=$(field 'oid sha256:\([0-9a-f]\{64\}\)')
if [ "$mode" = smudge ] && [ "$oid" ]; then
  locate
  for folder in "$store" "$shared"; do [ ! -f "$folder/$object" ] || { cat "$folder/$object"; exit; }; done
  printf '%s %s %s\0' "$oid" "$(field 'size \([0-9]*\)')" "$path" >>"$log"
elif [ "$mode" = clean ] && [ ! "$oid" ] && [ -s "$file" ]; then
  oid=$({ sha256sum || shasum -a 256; } <"$file" 2>/dev/null | cut -c 1-64)
  size=$(($(wc -c <"$file")))
  locate
  if [ ! -f "$shared/$object" ]; then
    mkdir -p "$(dirname "$store/$object")"
    chmod 644 "$file"
    mv "$file" "$store/$object.$$"
    mv "$store/$object.$$" "$store/$object"
  fi
  printf '%s %s %s\0' "$oid" "$size" "$path" >>"$log"
  printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$oid" "$size"
  exit
fi
cat "$file"`;

/** Git itself reads `%` in a filter's command. */
function command(...words: string[]): string {
  return quote(words).replaceAll("%", "%%");
}

/** New objects go to `store`; those in `shared` are only read. */
export function lfsFilter(store: string, shared: string, log: string): Filter {
  const run = (mode: string) => `${command("sh", "-c", LFS, "lfs", mode, store, shared, log)} %f`;
  return { clean: run("clean"), smudge: run("smudge") };
}

export function detourFilter({ origins }: Detours): Filter {
  function replacing(from: "real" | "local", to: "real" | "local"): string {
    const scripts = origins.map((it) => `s#${it[from].replace(/[.[]/g, "\\$&")}([^[:alnum:].:-]|$)#${it[to]}\\1#g`);
    return command("sed", "-E", ...scripts.flatMap((script) => ["-e", script]));
  }
  return { clean: replacing("local", "real"), smudge: replacing("real", "local") };
}

/** As git's settings. Git starts a filter only for a file whose attributes name it. */
export function filterSettings(lfs: Filter, detours: Detours | undefined): Record<string, string> {
  const filters = Object.entries({ lfs, ...(detours && { detour: detourFilter(detours) }) });
  return Object.fromEntries(
    filters.flatMap(([name, filter]) =>
      Object.entries({ ...filter, required: "true" }).map(([key, value]) => [`filter.${name}.${key}`, value]),
    ),
  );
}

export function filterAttributes(detours: Detours | undefined): string {
  return (detours?.files ?? []).map((pattern) => `${pattern} filter=detour\n`).join("");
}
