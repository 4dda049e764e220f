import type { Env, Seat } from "../sandbox/sandbox.ts";

export interface Session {
  /** Such as `US-001-implement-1`: the same whenever the plan runs the same way. */
  name: string;
  prompt: string;
  /** The opening of `prompt` that other sessions have too, and that a provider may cache for all of them. */
  shared?: string;
  /** Makes `prompt` the next message of this conversation. */
  resume?: Conversation;
  env: Env;
  /** The base commit's files at or below a path, by their own paths. No story can have written them. */
  readBase?: (path: string) => Promise<Record<string, string>>;
  timeoutMs: number;
  idleMs: number;
  /** What it may spend before the run reaches a cap, for a CLI that can stop itself there. */
  budgetUsd?: number;
  signal: AbortSignal;
  /** Takes the job's secrets out of text that is to be kept. */
  hide: (text: string) => string;
  /** Whether the attempt is over, and its work has met the train. */
  isHandedIn: () => boolean;
  /** Gives a shell script to run in the seat for as long as the CLI does, told which paths its adapter moves or writes. */
  beside?: (setAside: readonly string[]) => string;
  /** One readable line of the transcript. */
  onProgress: (line: string) => void;
  /** What the session has cost so far, whenever the CLI says. */
  onUsage?: (usage: Usage) => void;
}

/** What a session can be resumed from, in any seat and any number of times. Only `agents/` looks inside. */
export interface Conversation {
  readonly program: string;
  readonly id: string;
  /** Where its latest turn took place. */
  readonly checkout: string;
  /** That of its first session, which its later turns must repeat. */
  readonly shared?: string;
  /** The CLI's session files, which the agent could write. */
  readonly files: ReadonlyMap<string, Buffer>;
}

/** `input` leaves out what was read from the cache, and holds what was written to it. `output` holds reasoning. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
}

export interface Usage {
  /** Absent when unknown. */
  usd?: number;
  tokens?: Tokens;
  /** Some of `usd` is for a model without a price, or for a call without a count. */
  estimated?: boolean;
  /** A subscription paid for it. */
  notional?: boolean;
  /** Of the CLI and all that it started. */
  cpuMs?: number;
  peakBytes?: number;
}

/** How the session ended. `finished` only means that the agent stopped of its own accord, without an error. */
export type Ending =
  | { as: "finished" | "aborted" }
  /** The CLI stopped itself at `budgetUsd`. */
  | { as: "capped" }
  | { as: "failed" | "timeout" | "idle" | "overflow"; detail: string }
  /** No retry can help: the CLI is missing, the key is refused or the account is empty. `detail` names the fix. */
  | { as: "unusable"; detail: string }
  /** The conversation could not be taken up, and the model has done nothing. A fresh session may still work. */
  | { as: "unresumable"; detail: string }
  /** The API is rate limited, failing or out of reach, and waiting may help. */
  | { as: "limited"; detail: string; resetAt?: number };

export interface Ran {
  ending: Ending;
  /** Of this call alone, also when it resumed a conversation. */
  usage: Usage;
  /** The end of the model's latest message, or of a command's standard output, without the job's secrets. */
  lastWords?: string;
  /** Absent when the CLI cannot resume, or left nothing to resume from. */
  conversation?: Conversation;
}

export interface Agent {
  /** False for the user's own program. */
  readonly isModel: boolean;
  /** Never rejects. */
  run(seat: Seat, session: Session): Promise<Ran>;
}
