import { defaultConfig } from "../../../src/config/config.ts";
import { resultFile } from "../../../src/prompts/objections.ts";
import { storyPrompt } from "../../../src/prompts/story.ts";
import { TEMPLATES } from "../../../src/prompts/templates.ts";
import { remember } from "../../../src/run/memory.ts";
import { runOf, story } from "../../report/runs.ts";
import { sum, targets } from "../figures.ts";

const STORY_BYTES = 420;
const OVERVIEW_BYTES = 1000;
const LEARNED_BYTES = 100;
const SUMMARY_BYTES = 100;
const RESULT_PATH = "/tmp/ralph-abcdef/slot-1/exchange/result.json";

function prose(subject: string, bytes: number): string {
  return `${subject} keeps its state in one module and is tested through it. `.repeat(bytes).slice(0, bytes);
}

/** The bytes that each story's agent is sent, when each builds on the two before it and all earlier ones have left a learning. */
export function contextSizes(count: number): number[] {
  const ids = Array.from({ length: count }, (_, index) => `US-${index + 1}`);
  const run = runOf(
    ids.map((id, index) =>
      story(id, { description: prose(id, STORY_BYTES), dependsOn: ids.slice(Math.max(0, index - 2), index) }),
    ),
  );
  run.plan.overview = prose("The shop", OVERVIEW_BYTES);
  const config = { ...defaultConfig, gates: { test: { run: "npm test", exclusive: false } } };
  const setting = { run, config, library: { templates: TEMPLATES, memories: [], skills: [] } };
  return run.stories.map((each) => {
    const bytes = Buffer.byteLength(storyPrompt(setting, each, "implement") + resultFile(RESULT_PATH));
    Object.assign(each, { progress: { state: "done" }, result: { summary: prose(each.id, SUMMARY_BYTES) } });
    remember(run, [{ kind: "pattern", text: prose(each.id, LEARNED_BYTES), tags: [] }], []);
    return bytes;
  });
}

export function prompts(): string {
  const [twelve, long] = [contextSizes(12), contextSizes(200)];
  const show = (bytes: number) => `${(bytes / 1000).toFixed(2)} kB`;
  return targets([
    { name: "Mean of 12 stories", value: sum(twelve) / twelve.length, show, atMost: 4000 },
    { name: "Largest of 12 stories", value: Math.max(...twelve), show, atMost: 4000 },
    { name: "Story 200 of 200", value: long.at(-1), show },
  ]);
}
