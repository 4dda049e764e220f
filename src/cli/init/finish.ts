import { createInterface } from "node:readline/promises";
import { type Hub, where } from "../../github/client.ts";
import { secretNames } from "../doctor/github.ts";
import { environment } from "../home.ts";
import type { Format } from "../output.ts";
import { ALLOW_PULLS, addSecret } from "./advice.ts";
import type { Checkout } from "./checkout.ts";
import { storeSecret } from "./gh.ts";
import { commitAndPush, pushObstacle } from "./push.ts";

/** Who agrees to what `init` does beyond writing files. */
export interface Consent {
  hasTerminal: boolean;
  ask(question: string): Promise<boolean>;
}

/** Nothing in a script that has not said `--yes`. */
export function consentOf({ yes, json }: Format & { yes?: boolean }): Consent | undefined {
  const hasTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY && !json);
  async function ask(question: string): Promise<boolean> {
    const terminal = createInterface({ input: process.stdin, output: process.stdout });
    const answer = await terminal
      .question(`${question} [Y/n] `)
      .catch(() => "no")
      .finally(() => terminal.close());
    return /^(y(es)?)?$/i.test(answer.trim());
  }
  if (yes) return { hasTerminal, ask: async () => true };
  return hasTerminal ? { hasTerminal, ask } : undefined;
}

/** What is left once the files are written. */
export interface Step {
  /** How to do it by hand. */
  advice: string;
  /** Nothing when it is done already. Throws when `init` cannot do it. */
  offer(hub: Hub, consent: Consent): Promise<{ question: string; done: string; act(): Promise<unknown> } | undefined>;
}

export function pushStep(checkout: Checkout, branch: string, paths: string[]): Step {
  return {
    advice: 'Commit the files, and push them to the default branch: git add .github && git commit -m "Set up Ralph"',
    async offer(hub) {
      const obstacle = await pushObstacle(checkout, hub, branch);
      if (obstacle) throw new Error(`Nothing was committed or pushed: ${obstacle}`);
      return {
        question: `Commit Ralph's files, and push them to ${branch}?`,
        done: `Pushed Ralph's files to ${branch}.`,
        act: () => commitAndPush(checkout, hub, branch, paths),
      };
    },
  };
}

/** Any one of `names` will do. One that is set is never replaced. */
export function secretStep({ address }: Checkout, names: string[]): Step {
  return {
    advice: `Add the agent's key as a secret: ${addSecret(names)}`,
    async offer(hub, { hasTerminal }) {
      const present = await secretNames(hub);
      if (!address || names.some((name) => present.has(name))) return undefined;
      const known = names.find((name) => environment[name]);
      const name = known ?? names[0] ?? "";
      if (!known && !hasTerminal) throw new Error(`No secret was stored: ${name} is not in the environment.`);
      return {
        question: `Store ${known ? `your environment's ${name}` : `a key that you paste, ${name},`} as a secret of ${hub.owner}/${hub.repo}?`,
        done: `Stored the secret ${name}.`,
        act: () => storeSecret(address, name, known && environment[known]),
      };
    },
  };
}

export const PULLS_STEP: Step = {
  advice: ALLOW_PULLS,
  async offer(hub) {
    const { actions } = hub.octokit;
    const { data } = await actions.getGithubActionsDefaultWorkflowPermissionsRepository(where(hub));
    if (data.can_approve_pull_request_reviews) return undefined;
    const wanted = { ...where(hub), can_approve_pull_request_reviews: true };
    return {
      question: "Allow GitHub Actions to create and approve pull requests?",
      done: "Allowed GitHub Actions to create pull requests.",
      act: () => actions.setGithubActionsDefaultWorkflowPermissionsRepository(wanted),
    };
  },
};

/** Offers each step, and gives the advice for those that are still to do. One that fails does not stop the others. */
export async function finish(steps: Step[], hub: Hub, consent: Consent, tell: (line: string) => void) {
  const left: string[] = [];
  for (const step of steps) {
    try {
      const offer = await step.offer(hub, consent);
      if (!offer) continue;
      if (await consent.ask(offer.question)) await offer.act().then(() => tell(offer.done));
      else left.push(step.advice);
    } catch (error) {
      left.push(`${step.advice}\n     ${(error as Error).message.replaceAll("\n", "\n     ")}`);
    }
  }
  return left;
}
