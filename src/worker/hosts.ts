import { portsNamed } from "../git/published.ts";
import { isNewHost } from "../run/hosts.ts";
import type { Seat } from "../sandbox/sandbox.ts";
import type { Workplace } from "./workplace.ts";

/** A later job does not run the base commit again, so the Run keeps what that contacted. */
export function withHostsRecorded(
  seat: Seat,
  place: Pick<Workplace, "ledger" | "repository" | "secrets">,
  refused: Set<string>,
): Seat {
  const { ledger, repository } = place;
  const searches = new Map<string, Promise<number[]>>();
  function portsOf(host: string): Promise<number[]> {
    const search = searches.get(host) ?? portsNamed(repository, ledger.run.base.commit, host);
    searches.set(host, search);
    return search;
  }
  return {
    ...seat,
    run: (launch) =>
      seat.run({
        ...launch,
        hosts: [...(launch.hosts ?? []), ...(ledger.run.repository.hosts?.contacted ?? [])],
        portsOf,
        onHost(host, as) {
          // With its arguments mixed up, a program looks up a password, and in lower case no redactor knows that.
          if (place.secrets().some((secret) => host.includes(secret.toLowerCase()))) return;
          if (as === "refused") refused.add(host);
          if (isNewHost(ledger.run, { host, as })) ledger.apply({ type: "hostSeen", host, as });
        },
      }),
  };
}
