import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { geometricMean, seconds, table, targets, times } from "../figures.ts";
import { replayLocally } from "../local.ts";
import { replayAll } from "../pacing.ts";
import { PROJECT, Scratch } from "../scratch.ts";
import { AGENT, EDITOR, replayFiles, sleepFor } from "../script.ts";
import { planOf, RESOLVE_SECONDS, serialMs, type Trace } from "../traces.ts";
import { STORIES_PER_SECOND } from "./replays.ts";

const PINS = ["ralph-tui@0.11.0", "bun@1.5.0"];
const INSTALL = join(PROJECT, ".tools/ralph-tui");
const CONFIG = 'configVersion = "2.1"\nagent = "claude"\ntracker = "json"\nautoCommit = true\n';

/** ralph-tui asks about each conflicted file apart. Like Ralph, it is charged once for a story's whole conflict. */
function claudeStandIn(root: string): string {
  return `#!/bin/sh
[ "$1" != --version ] || { echo "2.1.0 (Claude Code)"; exit; }
prompt=$(cat)
field() { printf '%s\\n' "$prompt" | sed -n "s/$1/\\\\1/p" | head -n 1; }
case $prompt in
"You are resolving a git merge conflict"*)
  mark="${root}/resolved-$(field '^Task: .*(\\(.*\\))$')"
  [ -e "$mark" ] || ${sleepFor(RESOLVE_SECONDS)} &
  ${EDITOR} print "$(field '^File: \\(.*\\)')"
  wait
  : > "$mark"
  exit
  ;;
esac
RALPH_KIND=implement RALPH_STORY=\${prompt#*Your Task: }
RALPH_STORY=\${RALPH_STORY%% *}
. ./${AGENT}
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"<promise>COMPLETE</promise>"}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"<promise>COMPLETE</promise>"}'
`;
}

function install(): void {
  const record = join(INSTALL, "pins");
  if (existsSync(record) && readFileSync(record, "utf8") === PINS.join(" ")) return;
  execFileSync("npm", ["install", "--prefix", INSTALL, "--save-exact", "--no-audit", "--no-fund", ...PINS]);
  writeFileSync(record, PINS.join(" "));
}

function replayPeer(trace: Trace, slots: number) {
  const files = { ...replayFiles(trace), "prd.json": planOf(trace), ".gitignore": ".ralph-tui/\n" };
  return Scratch.with({ ...files, ".ralph-tui/config.toml": CONFIG }, async (scratch) => {
    scratch.write("bin/claude", claudeStandIn(scratch.root));
    const modules = join(INSTALL, "node_modules");
    const { ms, stdout, stderr } = await scratch.run(
      join(PROJECT, ".ci/offline"),
      [
        // The stand-in must come before any real `claude`. A hang is cut off at twice the serial time.
        ...["env", `PATH=${scratch.root}/bin:/usr/bin:/bin`, "timeout", "-k", "2", `${serialMs(trace) / 500 + 20}`],
        ...[join(modules, ".bin/bun"), join(modules, "ralph-tui/dist/cli.js"), "run", "--prd", "prd.json"],
        ...["--headless", "--no-setup", "--no-notify", "--iterations", "200", "--delay", "0", "--parallel", `${slots}`],
      ],
      0,
    );
    const built = await scratch.git("log", "--all", "--reflog", "--oneline", "--", "stories", ":!stories/.keep");
    if (!built) throw new Error(`ralph-tui finished no story of ${trace.name}.\n${`${stdout}${stderr}`.slice(-1500)}`);
    const branches = (await scratch.git("branch", "--format=%(refname:short)")).split("\n");
    for (const branch of branches) if (await scratch.holdsWhole(trace, branch)) return { ms, isWhole: true };
    return { ms, isWhole: false };
  });
}

export async function peer(traces: readonly Trace[]): Promise<string> {
  install();
  const [four, eight] = await replayAll(traces, [4, 8], STORIES_PER_SECOND, replayLocally);
  const [theirFour, theirThree] = await replayAll(traces, [4, 3], STORIES_PER_SECOND, replayPeer);
  const lead = (ours, theirs) => geometricMean(traces.map((_, at) => theirs[at].ms / ours[at].ms));
  const leadWhereWhole = (ours, theirs) =>
    geometricMean(traces.flatMap((_, at) => (theirs[at].isWhole ? theirs[at].ms / ours[at].ms : [])));
  const cell = ({ ms, isWhole }) => `${seconds(ms)}${isWhole ? "" : ", incomplete"}`;
  const rows = traces.map(({ name }, at) => [
    name,
    ...[seconds(four[at].ms), cell(theirFour[at]), seconds(eight[at].ms), cell(theirThree[at])],
  ]);
  const whole = [...theirFour, ...theirThree].filter(({ isWhole }) => isWhole).length;
  return [
    targets([
      { name: "Against ralph-tui, 4 slots each", value: lead(four, theirFour), show: times, atLeast: 1.3 },
      { name: "The same, where its branch was whole", value: leadWhereWhole(four, theirFour), show: times },
      { name: "Ralph's 8 slots against its default 3", value: lead(eight, theirThree), show: times, atLeast: 2 },
      { name: "The same, where its branch was whole", value: leadWhereWhole(eight, theirThree), show: times },
    ]),
    `ralph-tui's result was whole in ${whole} of ${traces.length * 2} replays, and Ralph's in all of them.`,
    table(["Trace", "Ralph, 4", "ralph-tui, 4", "Ralph, 8", "ralph-tui, 3"], rows),
  ].join("\n\n");
}
