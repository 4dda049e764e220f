import pLimit, { type LimitFunction } from "p-limit";
import { handleEvent, isRelevant } from "../github/handle.ts";
import type { Payload, Webhook } from "../github/payloads.ts";
import type { Identity } from "./identity.ts";
import { type Welcome, welcome } from "./welcome.ts";

/** Runs a task after the earlier ones of its lane. Tasks of one `kind` that are still waiting run as one. */
type Lanes = (lane: string, task: () => Promise<void>, kind?: string) => Promise<void>;

interface Lane {
  inTurn: LimitFunction;
  waiting: Map<string, Promise<void>>;
}

/** An App that is installed on more at once was not meant to write in each. */
const MOST_WELCOMES = 10;

type Installed = Pick<Webhook["webhook-installation-created"], "installation" | "repositories">;
type Added = Pick<Webhook["webhook-installation-repositories-added"], "repositories_added" | "repository_selection">;

export interface Delivery {
  name: string;
  payload: Payload & Partial<Installed & Added>;
}

interface Options extends Welcome {
  /** The origin of GitHub's pages. */
  site: string;
  /** Told of each repository in which something has happened. */
  wake(repository: number): void;
}

export function matters(delivery: Delivery): boolean {
  const { installation, repository } = delivery.payload;
  return Boolean(installation && (newRepositories(delivery).length > 0 || (repository && isRelevant(delivery))));
}

function newRepositories({ name, payload }: Delivery): string[] {
  // An installation on all repositories is told of each one that is created later.
  const isChosen = name === "installation_repositories" && payload.repository_selection !== "all";
  const isNew = name === "installation" && payload.action === "created";
  const added = (isNew ? payload.repositories : isChosen ? payload.repositories_added : []) ?? [];
  return added.length > MOST_WELCOMES ? [] : added.map(({ full_name }) => full_name);
}

/** Handles the deliveries that matter: those about one issue or pull request in turn, and all others at once. */
export function eventHandler(identity: Identity, options: Options): (delivery: Delivery) => Promise<void> {
  const inTurn = createLanes();
  return async (delivery) => {
    const { installation, repository, issue, pull_request, check_run, workflow_run } = delivery.payload;
    if (!installation) return;
    if (repository) {
      options.wake(repository.id);
      const about = (issue ?? pull_request)?.number ?? check_run?.external_id ?? workflow_run?.display_title;
      // A push only says that the base has moved, so one look serves all that came before it.
      const kind = delivery.name === "push" ? "push" : undefined;
      const hub = identity.hub(installation.id, repository);
      return inTurn(`${repository.id} ${about}`, () => handleEvent(hub, delivery), kind);
    }
    const welcomes = newRepositories(delivery).map((fullName) => {
      const [login = "", name = ""] = fullName.split("/");
      const hub = identity.hub(installation.id, { name, owner: { login }, html_url: `${options.site}/${fullName}` });
      // GitHub asks that an installation creates one thing at a time.
      return inTurn(`welcome ${installation.id}`, () => welcome(hub, options));
    });
    await Promise.allSettled(welcomes);
    await Promise.all(welcomes);
  };
}

/** Compare-and-swap keeps racing handlers right, but each lost race repeats its API calls. Taking turns spares them. */
export function createLanes(): Lanes {
  const lanes = new Map<string, Lane>();
  return (name, task, kind) => {
    const lane: Lane = lanes.get(name) ?? { inTurn: pLimit(1), waiting: new Map() };
    lanes.set(name, lane);
    const twin = kind && lane.waiting.get(kind);
    if (twin) return twin;
    const done = lane.inTurn(() => {
      if (kind) lane.waiting.delete(kind);
      return task();
    });
    if (kind) lane.waiting.set(kind, done);
    return done.finally(() => lane.inTurn.activeCount === 0 && lanes.delete(name));
  };
}
