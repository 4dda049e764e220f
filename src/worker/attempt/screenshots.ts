import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, type FileEdit } from "../../git/files.ts";
import { showsSomething } from "../../prompts/story.ts";
import type { RunStory } from "../../run/run.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import { spellingsOf } from "../../secrets/values.ts";
import type { StoryAssignment } from "./assignment.ts";

const MOST = 6;
const LARGEST = 2 * 2 ** 20;
const NAME = /^\w[\w.-]{0,60}\.png$/;
const PNG = Buffer.from("89504e470d0a1a0a", "hex");

function folderOf({ checkout }: StoryAssignment): string {
  return join(checkout.seat.exchange, "screenshots");
}

/** For a story about something that people see, makes the folder that its prompt names. */
export function offerScreenshots(assignment: StoryAssignment): void {
  if (showsSomething(assignment.task.change)) mkdirSync(folderOf(assignment), { recursive: true });
}

/** Commits the pictures apart from the code, so that the pull request can link to them. */
export async function keepScreenshots(assignment: StoryAssignment): Promise<RunStory["result"]["screenshots"]> {
  const folder = folderOf(assignment);
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const secrets = spellingsOf(assignment.place.secrets());
  const files: FileEdit[] = [];
  for (const path of readdirSync(folder)
    .filter((name) => NAME.test(name))
    .sort()
    .slice(0, MOST)) {
    const bytes = await readUntrusted(join(folder, path), LARGEST);
    if (bytes?.indexOf(PNG) === 0 && !secrets.some((secret) => bytes.includes(secret) || path.includes(secret)))
      files.push({ path, text: bytes });
  }
  if (files.length === 0) return undefined;
  const commit = await commitFiles(assignment.place.repository, undefined, files, "Keep screenshots\n");
  return { commit, paths: files.map(({ path }) => path) };
}
