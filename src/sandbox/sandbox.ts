export type Env = Readonly<Record<string, string>>;

/** A file of the user's, of which a confined seat gets a copy. */
export interface Copy {
  /** Below the seat's home. */
  path: string;
  read(): string | undefined;
  /** For a login: takes the copy whenever the seat has changed it. */
  renew?(text: string): void;
}

/** What a program needs of the user's own files, where a seat hides them. Relative paths are below the seat's home. */
export interface Belongings {
  copies: Copy[];
  /** Read-only. */
  shown: { source: string; target: string }[];
  /** From absolute paths. */
  links: Record<string, string>;
  env: Env;
}

export interface Launch {
  command: string;
  args: readonly string[];
  /** Added to the seat's own environment. */
  env?: Env;
  stdin?: string;
  timeoutMs?: number;
  /** Ends the process after this long without output. */
  idleMs?: number;
  /** By `performance.now()`: the latest sign of work that counts as output does. */
  activeAt?: () => number;
  signal?: AbortSignal;
  /** Sent a moment before the tree is killed. SIGTERM by default. */
  stopSignal?: NodeJS.Signals;
  /** Where the network is filtered: further hosts that it may reach, as `host`, `*.host` or `host:port`. */
  hosts?: readonly string[];
  /** It runs only the base commit's code, so every seat may reach the hosts that it contacts. */
  isObserved?: boolean;
  /** Further ports of a host that an observed launch contacts. Only the name is seen, before any connection. */
  portsOf?: (host: string) => Promise<number[]>;
  belongings?: Belongings;
  onHost?: (host: string, what: "contacted" | "refused") => void;
  onLine?: (line: string, stream: "stdout" | "stderr") => void;
}

export interface Exit {
  ended: "exited" | "timeout" | "idle" | "aborted" | "unstartable";
  code: number | null;
  /** The end of both streams, interleaved and bounded in size. */
  tail: string;
  ms: number;
  /** Of the whole tree, sampled; absent for a very short run, and outside Linux. */
  cpuMs?: number;
  peakBytes?: number;
}

/** A place where one untrusted process tree runs at a time: an agent's slot, or a checkout for gates. */
export interface Seat {
  /** Where the harness finds the working directory. The path leads there for the seat's processes too. */
  readonly checkout: string;
  /** Its real path for those processes. Where seats have mounts of their own, it is the same in all of them. */
  readonly workdir: string;
  /** Outside the checkout, and writable by both sides: prompts go in, results come out. */
  readonly exchange: string;
  /** Whether its processes run as root, which some CLIs treat differently. */
  readonly asRoot?: boolean;
  /** Whether what it writes under HOME stays out of the user's own. */
  readonly hasOwnHome?: boolean;
  /** Where only models are confined: the same folders, with the user's rights. */
  readonly unconfined?: Seat;
  /** Never rejects. When it settles, nothing that it started is alive, and the harness may use both folders. */
  run(launch: Launch): Promise<Exit>;
  /** Empties what one job could leave for the next outside the checkout. */
  refresh(): Promise<void>;
  /** Drops what it has downloaded on top of the base commit's caches. */
  forgetDownloads?(): Promise<void>;
  /** Copies its own home and cache to `home` and `cache` in a folder of the harness's. */
  copyOut(folder: string): Promise<void>;
  /** Moves what such a folder holds into them, in place of whatever has the same name. */
  moveIn(folder: string): Promise<void>;
}

/** A TCP port on which a seat's process listens. */
export interface Listener {
  /** The seat's index. */
  seat: number;
  port: number;
}

export interface Sandbox {
  /** `index` is unique across roles, and fixes `RALPH_SLOT` and the seat's ports. */
  seat(role: "agent" | "gate", index: number): Promise<Seat>;
  /** What seats listen on now, outside the ranges that are their own. */
  listeners(): Promise<Listener[]>;
  close(): Promise<void>;
}
