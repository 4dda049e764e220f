import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { percentile, seconds, table } from "../figures.ts";
import { RALPH } from "../local.ts";
import { Scratch } from "../scratch.ts";

const IDS = Array.from({ length: 6 }, (_, index) => `S${index + 1}`);
const AGENT_SECONDS = 5;

/** Each story adds a module and a test of it. `$CITES` makes that its evidence, and `$CHANGES` alters an old test. */
const AGENT = `[ $RALPH_KIND = review ] && {
  echo '${JSON.stringify({ status: "done", findings: [], rulings: IDS.map((story) => ({ story, ok: true })) })}' > "$RALPH_RESULT"
  exit
}
id=$RALPH_STORY
: > "$MARKS/start-$id"
sleep ${AGENT_SECONDS}
module() { echo "module.exports = '$2';" > "src/$1.js"; }
check() { echo "require('node:test')('$1', () => require('assert').equal(require('../src/$1.js'), '$2'));" > "test/$1.test.js"; }
module $id $id
[ -z "$CITES" ] || { check $id $id; evidence='{"criterion":1,"test":"test/'$id'.test.js::'$id'"}'; }
[ -z "$CHANGES" ] || { module latest $id; check latest $id; changed='{"path":"test/latest.test.js","why":"It is '$id' now"}'; }
echo '{"status":"done","evidence":['"$evidence"'],"changedChecks":['"$changed"']}' > "$RALPH_RESULT"
: > "$MARKS/end-$id"
`;

const FILES = {
  "agent.sh": AGENT,
  "src/latest.js": "module.exports = '';\n",
  "test/latest.test.js":
    "require('node:test')('latest', () => require('assert').equal(require('../src/latest.js'), ''));\n",
  ".github/ralph.yml": stringify({
    agent: { command: ". ./agent.sh" },
    env: ["MARKS", "CITES", "CHANGES"],
    gates: { test: 'echo >> "$MARKS/gates"; sleep 1; node --test' },
  }),
};

const PLAN = JSON.stringify({
  userStories: IDS.map((id, index) => ({
    id,
    title: `Add ${id}`,
    acceptanceCriteria: [`${id} is exported`],
    dependsOn: IDS.slice(Math.max(0, index - 1), index),
  })),
});

function measure(name: string, env: Record<string, string>): Promise<(string | number)[]> {
  return Scratch.with(FILES, async (scratch) => {
    const marks = join(scratch.root, "marks");
    mkdirSync(marks);
    Object.assign(scratch.env, env, { MARKS: marks });
    const { ms, stdout } = await scratch.must(process.execPath, [
      RALPH,
      "run",
      scratch.write("prd.json", PLAN),
      "--json",
    ]);
    const ended = Date.now();
    const timeOf = (mark: string) => statSync(join(marks, mark)).mtimeMs;
    const gaps = IDS.slice(1).map((id, index) => timeOf(`start-${id}`) - timeOf(`end-${IDS[index]}`));
    const criteria = JSON.parse(stdout).stories.flatMap((story) => story.criteria);
    return [
      name,
      criteria.filter(({ standing }) => standing === "proven").length,
      readFileSync(join(marks, "gates")).length,
      `${Math.round(percentile(gaps, 0.5))} ms`,
      seconds(ended - timeOf(`end-${IDS.at(-1)}`)),
      seconds(ms),
    ];
  });
}

export async function proof(): Promise<string> {
  return table(
    ["Each story", "Proven", "Gate runs", "Median hand-over", "After the last agent", "Whole run"],
    [
      await measure("Gives no evidence", {}),
      await measure("Cites a new test", { CITES: "1" }),
      await measure("Also changes an old test", { CITES: "1", CHANGES: "1" }),
    ],
  );
}
