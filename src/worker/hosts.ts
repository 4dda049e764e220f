import { isNewHost } from "../run/hosts.ts";
import type { Seat } from "../sandbox/sandbox.ts";
import type { Ledger } from "../store/ledger.ts";

/** A later job does not run the base commit again, so the Run keeps what that contacted. */
export function withHostsRecorded(seat: Seat, ledger: Ledger, refused: Set<string>): Seat {
  return {
    ...seat,
    run: (launch) =>
      seat.run({
        ...launch,
        hosts: [...(launch.hosts ?? []), ...(ledger.run.repository.hosts?.contacted ?? [])],
        onHost(host, as) {
          if (as === "refused") refused.add(host);
          if (isNewHost(ledger.run, { host, as })) ledger.apply({ type: "hostSeen", host, as });
        },
      }),
  };
}
