import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import fc from "fast-check";
import { z } from "zod";
import { sum } from "./figures.ts";

const ids = z.array(z.string().regex(/^\w[\w-]*$/));
const traceSchema = z.object({
  stories: z.array(z.object({ id: ids.element, seconds: z.number().min(0), dependsOn: ids, collidesWith: ids })).min(1),
});

const author = ids.element.nullable();
const codeSchema = z.object({ files: z.record(z.string(), z.array(z.tuple([z.string(), author, author]))) });

/** A story names only earlier ones. */
export type TracedStory = z.infer<typeof traceSchema>["stories"][number];

export interface Trace {
  name: string;
  stories: TracedStory[];
  /** Each file as pieces of text, with the story that added each and the one that removed it. */
  code?: z.infer<typeof codeSchema>["files"];
}

export const RESOLVE_SECONDS = 45;
export const GATE_SECONDS = 60;
/** The share of generated collisions that no machine can merge. */
const UNMERGEABLE = 0.3;

/** One traced minute takes one second. */
export function scaledMs(tracedSeconds: number): number {
  return (tracedSeconds * 1000) / 60;
}

export function serialMs({ stories }: Trace): number {
  return scaledMs(sum(stories.map((story) => story.seconds)));
}

/** No schedule is faster than the critical path or than full slots, and the last story still needs its gate. */
export function boundMs(trace: Trace, slots: number): number {
  const ends = new Map<string, number>();
  for (const { id, seconds, dependsOn } of trace.stories)
    ends.set(id, seconds + Math.max(0, ...dependsOn.map((need) => ends.get(need) ?? 0)));
  return Math.max(scaledMs(Math.max(...ends.values())), serialMs(trace) / slots) + scaledMs(GATE_SECONDS);
}

/** One file for each pair of stories that collide. */
export function sharedFiles({ stories }: Pick<Trace, "stories">): { path: string; pair: string[] }[] {
  return stories.flatMap(({ id, collidesWith }) =>
    collidesWith.map((other) => ({ path: `shared/${other}+${id}.js`, pair: [other, id] })),
  );
}

export function readTraces(folder: string): Trace[] {
  const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
  if (files.length === 0) throw new Error(`${folder} holds no .json file. Name a folder of traces.`);
  return files.sort().map((file) => {
    const codeFile = join(folder, "code", `${file}.br`);
    if (!existsSync(codeFile)) throw new Error(`${file} has no code. Put it in ${codeFile}.`);
    const { stories } = parsed(traceSchema, file, readFileSync(join(folder, file)));
    const { files } = parsed(codeSchema, codeFile, brotliDecompressSync(readFileSync(codeFile)));
    return { name: basename(file, ".json"), stories, code: files };
  });
}

function parsed<Schema extends z.ZodType>(schema: Schema, name: string, json: Buffer): z.infer<Schema> {
  const { data, error } = schema.safeParse(JSON.parse(json.toString()));
  if (error) throw new Error(`${name} is not part of a trace.\n${z.prettifyError(error)}`);
  return data;
}

/** A file in which two stories each add an import and a function, or else both change one expression. */
function collision(pair: readonly string[], isMergeable: boolean): NonNullable<Trace["code"]>[string] {
  const old = (text: string) => [[text, null, null] as [string, null, null]];
  const added = (textFor: (name: string) => string) =>
    pair.map((id): [string, string, null] => [textFor(id.replace("-", "")), id, null]);
  if (!isMergeable) return [...old("export const price = base"), ...added((name) => ` * rate${name}`), ...old(";\n")];
  return [
    ...old('import { base } from "./base.js";\n'),
    ...added((name) => `import { rate${name} } from "./${name}.js";\n`),
    ...old("\nexport function price() {\n  return base;\n}\n"),
    ...added((name) => `\nexport function price${name}() {\n  return base * rate${name};\n}\n`),
  ];
}

/**
 * Plans whose stories work in a few areas of a code base, and tend to stay in one for a while.
 * Stories depend on and collide with earlier ones mostly in their own area.
 */
export function syntheticTraces(count: number, seed = 1): Trace[] {
  return Array.from({ length: count }, (_, index) => {
    const draws = fc.sample(fc.noBias(fc.nat(999_999)), { seed: seed * 1000 + index, numRuns: 3000 });
    const random = () => (draws.pop() ?? 0) / 1e6;
    const size = 9 + Math.floor(random() ** 2 * 40);
    const [areas, staying, depending, colliding] = [2 + size / 6, random() * 0.8, random() * 0.6, 0.1 + random() * 0.5];
    const stories: (TracedStory & { area: number })[] = [];
    for (let at = 1, area = 0; at <= size; at++) {
      if (random() > staying) area = Math.floor(random() * areas);
      const earlier = (chance: number) =>
        stories.filter((other) => random() < (other.area === area ? chance : chance / 12)).map(({ id }) => id);
      const dependsOn = earlier(depending);
      const collidesWith = earlier(colliding).filter((id) => !dependsOn.includes(id));
      const seconds = Math.round(180 * Math.exp(random() + random() + random() - 1.5));
      stories.push({ id: `US-${at}`, seconds, dependsOn, collidesWith, area });
    }
    const code = sharedFiles({ stories }).map(({ path, pair }) => [path, collision(pair, random() >= UNMERGEABLE)]);
    return { name: `synthetic-${index + 1}`, stories, code: Object.fromEntries(code) };
  });
}

/** Stories that take no time, in `width` chains, so that only the harness is measured. */
export function instantChains(count: number, width: number): Trace {
  const stories = Array.from({ length: count }, (_, at) => ({
    id: `US-${at + 1}`,
    seconds: 0,
    dependsOn: at < width ? [] : [`US-${at + 1 - width}`],
    collidesWith: [],
  }));
  return { name: `chains-${count}`, stories };
}

/** All that a tool is told: no durations and no collisions. */
export function planOf({ name, stories }: Trace): string {
  const userStories = stories.map(({ id, dependsOn }) => ({
    id,
    title: `Story ${id}`,
    description: "Replayed from a trace.",
    acceptanceCriteria: ["Its file exists"],
    passes: false,
    dependsOn,
  }));
  return JSON.stringify({ name, userStories }, undefined, 2);
}
