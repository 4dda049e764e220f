import type { Agent } from "../agents/agent.ts";
import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Ledger } from "../store/ledger.ts";
import type { Mirror } from "../store/mirror.ts";
import type { Clock } from "./alarm.ts";

export const CHECKPOINT_MS = 60_000;

export interface Journal {
  /** One line about the harness's own work. It may quote untrusted text. */
  note(line: string): void;
  /** An attempt's transcript: untrusted lines as they come, then its end. */
  transcript(title: string, attempt: { id: string; prompt: string }): { write(line: string): void; end(): void };
}

/** Everything that a worker is wired to. The action and the terminal differ only in these. */
export interface Workplace {
  ledger: Ledger;
  mirror: Mirror;
  repository: Repository;
  sandbox: Sandbox;
  /** For any agent that the config names. */
  agentFor(config: AgentConfig): Agent;
  /** As of the run's base commit, with its overrides. */
  config: Config;
  journal: Journal;
  job: { id: string; url?: string; dispatch?: string };
  slots: number;
  /** The least time between background saves, and how often other writers' saves and a session's files are looked at. */
  pace: { saveMs: number; pollMs: number; checkpointMs: number };
  /** Ends the attempts, saves their work and gives the lease back. */
  signal: AbortSignal;
  /** After this time no attempt starts, and the worker leaves when it is idle. */
  retireAt?: number;
  /** At this time it ends as if cancelled, whatever is under way. */
  endAt?: number;
  /** What a push of this commit would start with secrets. A person is asked before the first such push. */
  riskyWorkflows?(commit: string): Promise<string[]>;
  /** Folders that the remote refuses changes to. Such changes are kept as a patch. */
  unpushable: readonly string[];
  /** Values that must never reach the Run or a commit. */
  secrets: () => readonly string[];
  /** The bytes of a URL that the plan links to, if it may and can be fetched. */
  download(url: string): Promise<Uint8Array | undefined>;
}

/** What saving and showing a Run takes. A job has it before it has installed anything. */
export type RunAccess = Pick<Workplace, "ledger" | "mirror" | "journal" | "job"> & { clock: Clock };

/** What deciding on the next piece of work takes. */
export type Scheduling = Pick<Workplace, "ledger" | "config" | "slots" | "secrets" | "riskyWorkflows">;
