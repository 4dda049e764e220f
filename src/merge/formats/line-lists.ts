import { COMMENT, part, type Reader, type Role } from "../syntax.ts";

/** Reads a file in which each line stands alone. One that has no name, by `pattern`, bears on the others. */
function lineList(pattern: RegExp, normal = (name: string) => name): Reader {
  return (source) => {
    if (/\\\r?$/m.test(source)) return undefined;
    const children = [...source.matchAll(/\S.*/g)].map(({ 0: line, index }) => {
      const name = pattern.exec(line.trimEnd())?.[1];
      const role: Role | undefined = name ? { kind: "entry", names: [normal(name)], sortKey: name } : undefined;
      return part(source, /^(#|\/\/ )/.test(line) ? COMMENT : "line", [index, index + line.length], { role });
    });
    return part(source, "list", [0, source.length], { children, list: "plain" });
  };
}

export const readPatterns = lineList(/^([^!].*)/);
export const readRequirements = lineList(/^(\w[\w.-]*)/, (name) => name.toLowerCase().replace(/[_.]/g, "-"));
export const readModules = lineList(/^(?:require )?(\S+) v\S+(?: \/\/.*)?$/);
export const readSettings = lineList(/^(?:export )?([\w.-]+)\s*[=:](?:[^$"']*|\s*"[^"$]*"|\s*'[^']*')$/);
