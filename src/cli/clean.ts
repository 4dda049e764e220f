import { rm } from "node:fs/promises";
import { join } from "node:path";
import { charged, startOfDay } from "../run/budget.ts";
import { allAttempts, isFinished } from "../run/status.ts";
import { stateRef } from "../store/refs.ts";
import { Home } from "./home.ts";
import { type Format, print } from "./output.ts";

/** Forgets finished runs whose commits are safe on one of the user's branches. With `all`, any run that is not going. */
export async function clean(options: Format & { all?: boolean }): Promise<void> {
  const home = await Home.find();
  const repository = home.repository();
  const store = home.store(repository);
  const [removed, kept]: [string[], string[]] = [[], []];
  for (const id of home.hasRuns ? await store.list() : []) {
    const run = (await store.load(id))?.run;
    if (!run) continue;
    const isSafe = isFinished(run) && Boolean(await home.git("for-each-ref", "--count=1", "--contains", run.head));
    const countsToday =
      run.settings.limits.dailyUsd !== undefined && charged(allAttempts(run), startOfDay(Date.now())) > 0;
    if (
      run.leases.workers.some(({ deadline }) => deadline > Date.now()) ||
      !((isSafe && !countsToday) || options.all)
    ) {
      kept.push(id);
      continue;
    }
    const refs = [stateRef(id), `refs/ralph/${id}`, `refs/agreed/${id}`, `refs/heads/${run.branch}`];
    const input = await repository.git(["for-each-ref", "--format=delete %(refname)", ...refs]);
    await repository.git(["update-ref", "--stdin"], { input });
    for (const folder of [join(home.folder, "runs", id), join(repository.folder, "indexes", id)])
      await rm(folder, { recursive: true, force: true });
    removed.push(id);
  }
  // A run that is going has objects that no ref names yet, so these get a day.
  if (removed.length > 0) await repository.git(["gc", "--quiet", "--prune=1.day.ago"]);
  const keeping =
    kept.length > 0 &&
    `Kept, as running, unfinished, on none of your branches or counted in today's cap: ${kept.join(", ")}.`;
  print(options, { removed, kept }, () =>
    [`Removed: ${removed.join(", ") || "nothing"}.`, keeping].filter(Boolean).join("\n"),
  );
}
