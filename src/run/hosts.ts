import type { EventOf } from "./events.ts";
import type { Run } from "./run.ts";

const MOST_KEPT = { contacted: 250, refused: 30 };

export function isNewHost({ repository }: Run, { host, as }: Pick<EventOf<"hostSeen">, "host" | "as">): boolean {
  const known = repository.hosts?.[as] ?? [];
  return known.length < MOST_KEPT[as] && !known.includes(host);
}

export function noteHost(run: Run, event: EventOf<"hostSeen">): undefined {
  if (!isNewHost(run, event)) return;
  run.repository.hosts ??= { contacted: [], refused: [] };
  const { hosts } = run.repository;
  hosts[event.as].push(event.host);
  // An agent may have asked for it before the base's gates did.
  hosts.refused = hosts.refused.filter((host) => !hosts.contacted.includes(host));
}

/** The line of the config that would allow these. */
export function networkLine(hosts: readonly string[]): string {
  return `network: [${hosts.slice(0, MOST_KEPT.refused).join(", ")}]`;
}

export function refusalNote(hosts: ReadonlySet<string>): string {
  if (hosts.size === 0) return "";
  return `Ralph's network filter refused some hosts. Only a person can allow them, in .github/ralph.yml: ${networkLine([...hosts])}`;
}
