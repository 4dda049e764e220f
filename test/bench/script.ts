import { readFileSync } from "node:fs";
import { sum } from "./figures.ts";
import { GATE_SECONDS, RESOLVE_SECONDS, scaledMs, type Trace } from "./traces.ts";

export const AGENT = "agent.sh";
export const EDITOR = `${process.execPath} replay/agent.mjs`;
const SHARE_OF_WORDS = 0.99;

export function sleepFor(tracedSeconds: number): string {
  return tracedSeconds > 0 ? `sleep ${(scaledMs(tracedSeconds) / 1000).toFixed(3)}` : ":";
}

/** A trace holds only the files that its run changed, so nothing can be installed or formatted. */
export const replayConfig = {
  agent: { command: `. ./${AGENT}` },
  gates: { test: sleepFor(GATE_SECONDS) },
  setup: false,
  format: false,
};

/** The editing is part of a session's time. Without code there is none, and no process but `sleep` is started. */
function agentScript({ stories, code }: Trace): string {
  const cases = stories.map(
    ({ id, seconds, dependsOn }) => `${id}) work='${sleepFor(seconds)}' needs='${dependsOn.join(" ")}' ;;`,
  );
  const during = (work: string, edit: string) => (code ? `${work} & ${EDITOR} ${edit} || exit 1; wait` : work);
  return `case $RALPH_STORY in
${cases.join("\n")}
esac
case $RALPH_KIND in
implement)
  [ -z "$MARKS" ] || : > "$MARKS/start-$RALPH_STORY"
  for need in $needs; do [ -e "stories/$need" ] || exit 1; done
  ${during("$work", 'implement "$RALPH_STORY"')}
  echo "$RALPH_STORY" > "stories/$RALPH_STORY"
  [ -z "$MARKS" ] || : > "$MARKS/end-$RALPH_STORY"
  ;;
resolve)
  ${during(sleepFor(RESOLVE_SECONDS), "resolve")}
  ;;
esac
`;
}

/** The trace's files before any story, or after all of them. */
function filesAt({ code = {} }: Trace, moment: "start" | "end"): [string, string][] {
  return Object.entries(code).flatMap(([path, pieces]) => {
    const kept = pieces.filter(([, addedBy, removedBy]) => (moment === "start" ? addedBy : removedBy) === null);
    const text = kept.map(([piece]) => piece).join("");
    return text === "" ? [] : [[path, text]];
  });
}

/** The repository in which a replay starts. */
export function replayFiles(trace: Trace): Record<string, string> {
  const editor = trace.code && {
    "replay/agent.mjs": readFileSync(new URL("replay-agent.mjs", import.meta.url), "utf8"),
    "replay/code.json": JSON.stringify(trace.code),
  };
  return {
    ...Object.fromEntries(filesAt(trace, "start")),
    [AGENT]: agentScript(trace),
    "stories/.keep": "",
    ...editor,
  };
}

/** Every story's mark is there, no conflict marker is, and nearly all the words that the real run ended with. */
export async function isWhole(
  trace: Trace,
  paths: readonly string[],
  read: (path: string) => string | Promise<string>,
): Promise<boolean> {
  const present = new Set(paths);
  const counts: { wanted: number; missing: number }[] = [];
  for (const [path, final] of filesAt(trace, "end")) {
    const text = present.has(path) ? await read(path) : "";
    if (/^<{7} /m.test(text)) return false;
    const [wanted, spare] = [wordsOf(final), new Map<string, number>()];
    for (const word of wordsOf(text)) spare.set(word, (spare.get(word) ?? 0) + 1);
    for (const word of wanted) spare.set(word, (spare.get(word) ?? 0) - 1);
    counts.push({ wanted: wanted.length, missing: sum([...spare.values()].map((left) => Math.max(0, -left))) });
  }
  const [wanted, missing] = [sum(counts.map((each) => each.wanted)), sum(counts.map((each) => each.missing))];
  return trace.stories.every(({ id }) => present.has(`stories/${id}`)) && missing <= wanted * (1 - SHARE_OF_WORDS);
}

function wordsOf(text: string): string[] {
  return text.match(/\w+/g) ?? [];
}
