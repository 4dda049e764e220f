import { homedir } from "node:os";
import { LAST_INDEX, type Options, openConfinedSandbox } from "./confined.ts";
import { FIRST_UID, openIsolatedSeat } from "./isolated-seat.ts";
import { toolchains } from "./layout.ts";
import { prohibit } from "./network/link-local.ts";
import type { Sandbox } from "./sandbox.ts";
import { selfTest } from "./self-test.ts";
import { planView } from "./view.ts";

const NEEDS =
  "Ralph needs a Linux runner with util-linux and Perl, where the job is root or has passwordless sudo and may create " +
  "namespaces. Use `ubuntu-latest` without `container:`, or start the container with `--privileged`.";

interface IsolatedOptions extends Options {
  /** For seats in the job's own network. It changes the machine's routing, for the seats' users only. */
  closesLinkLocal?: boolean;
}

/** Seats that each run as a user of their own, in their own namespaces. Proves that before it returns. */
export async function openIsolatedSandbox(options: IsolatedOptions): Promise<Sandbox | { error: string }> {
  if (process.platform !== "linux") return { error: `Agents cannot be isolated on ${process.platform}. ${NEEDS}` };
  try {
    return await open(options);
  } catch (error) {
    return {
      error: `The agent's sandbox failed its self-test, so nothing was run: ${(error as Error).message}\n${NEEDS}`,
    };
  }
}

async function open(options: IsolatedOptions): Promise<Sandbox> {
  const { env, readable } = options;
  if (options.closesLinkLocal) await prohibit({ first: FIRST_UID, last: FIRST_UID + LAST_INDEX });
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
