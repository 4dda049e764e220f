const TOKEN = /(?<=^|\s)#.*|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[<>]&|[^\s;&|()])+|[;&|()\n]/g;
const INERT = /^(?:true|false|:|echo|printf|exit|sleep|pwd|cd|date|set|export|whoami)$/;

/**
 * A script's simple commands, each as its words without their quotes. Enough to recognise commands, not to run them.
 * shell-quote's parser takes a line break for a space, and throws on a workflow's `${{ … }}`.
 */
export function commandsIn(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const token of script.replace(/\\\r?\n/g, " ").match(TOKEN) ?? []) {
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else if (!token.startsWith("#")) commands.at(-1)?.push(token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  }
  return commands.filter((words) => words.length > 0);
}

/** It cannot fail because of anything in the repository. */
export function provesNothing(script: string): boolean {
  if (
    /(?:\|\||;|\n)\s*(?:true|:|exit 0)[\s;]*$|\|\|\s*echo\b[^;&|\n]*$/.test(script) &&
    !/\bexit [1-9]|\n/.test(script.trim())
  )
    return true;
  return commandsIn(script).every(([program = "", ...rest]) => {
    const name = program.replace(/^@|^(?:\/usr)?\/bin\//, "");
    if (/^(?:ba)?sh$/.test(name) && rest[0] === "-c") return provesNothing(rest[1] ?? "");
    if (/^(?:node|python3?)$/.test(name) && /^-[ec]$/.test(rest[0] ?? ""))
      return /^(?:\d*|true|pass|(?:process\.)?exit\(0?\)|(?:console\.log|print)\([^()]*\));?$/.test(rest[1] ?? "");
    return INERT.test(name);
  });
}

/** One word of a command that people read, in which shell-quote would write `a.py:\:test` and `-run \^Test\$`. */
export function word(text: string): string {
  return /^[\w./:=,@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
