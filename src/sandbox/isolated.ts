import { homedir } from "node:os";
import { type Options, openConfinedSandbox } from "./confined.ts";
import { openIsolatedSeat } from "./isolated-seat.ts";
import { toolchains } from "./layout.ts";
import type { Sandbox } from "./sandbox.ts";
import { selfTest } from "./self-test.ts";
import { planView } from "./view.ts";

const NEEDS =
  "Ralph needs a Linux runner with util-linux and Perl, where the job is root or has passwordless sudo and may create " +
  "namespaces. Use `ubuntu-latest` without `container:`, or start the container with `--privileged`.";

/** Seats that each run as a user of their own, in their own namespaces. Proves that before it returns. */
export async function openIsolatedSandbox(options: Options): Promise<Sandbox | { error: string }> {
  if (process.platform !== "linux") return { error: `Agents cannot be isolated on ${process.platform}. ${NEEDS}` };
  try {
    return await open(options);
  } catch (error) {
    return {
      error: `The agent's sandbox failed its self-test, so nothing was run: ${(error as Error).message}\n${NEEDS}`,
    };
  }
}

function open(options: Options): Promise<Sandbox> {
  const { env, readable } = options;
  const hiddenWith = (root: string) =>
    [root, homedir(), env.HOME ?? root, ...options.hidden].filter((path) => path !== "/");
  return openConfinedSandbox(options, {
    open(place) {
      // Planned for each seat, as what is readable may come into being after the sandbox opens.
      const shown = [...readable, ...Object.values(toolchains(place.env))];
      return openIsolatedSeat(
        place,
        planView({ path: place.env.PATH ?? "", readable: shown, hidden: hiddenWith(place.root) }),
      );
    },
    test: (seat, root) =>
      selfTest(
        seat,
        { readable, hidden: hiddenWith(root) },
        { isFiltered: Boolean(options.network), isOtherUser: true },
      ),
  });
}
