import type { Observed } from "../../proof/test-list.ts";
import type { Gate } from "../../run/gates.ts";
import type { Work } from "../../run/run.ts";
import type { Visit } from "./visit.ts";

/** Why a hat's work, which has to make a gate fail, does not count as red. */
export async function whyNotRed(visit: Visit, work: Work, gates: readonly Gate[]): Promise<string | undefined> {
  const red = (await visit.results(work.commit, gates)).filter(({ ok }) => !ok);
  if (red.length === 0) return "A gate had to fail on this work, and none did.";
  const passedBefore = await visit.knownPasses(work.start, gates);
  if (red.some(({ name }) => passedBefore.some((result) => result.name === name))) return undefined;
  // The story may stand on a commit that is red already. Then only its own tests can show anything.
  const before = await visit.results(work.start, gates);
  const isNew = (result: Observed) => {
    const was = before.find(({ name }) => name === result.name);
    return !was || was.ok || failingIn(result).some((name) => !failingIn(was).includes(name));
  };
  if (red.some(isNew)) return undefined;
  return `Only gates that fail without this work failed on it: ${red.map(({ name }) => name).join(", ")}.`;
}

function failingIn({ ran = [] }: Observed): string[] {
  return ran.flatMap(({ ok, name }) => (ok ? [] : name));
}
