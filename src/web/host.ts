import { HTTPException } from "hono/http-exception";
import type { Overrides } from "../config/config.ts";
import type { PlanFiles } from "../plan/files.ts";
import type { OutsideEvent } from "../run/events.ts";
import type { Attempt, Run, Work } from "../run/run.ts";
import type { FileRole, Links, Transcript } from "./schemas.ts";

/** Where runs come from and who may command them. The App and `ralph web` differ only in this. */
export interface Host {
  kind: "github" | "local";
  /** The public origin, where a proxy may hide it from the Host header. */
  origin?: string;
  /** The path at which a browser signs in. */
  signIn?: string;
  /** How often an event stream looks for news. */
  pollMs: number;
  /** Refuses with 401 when the request proves nobody's identity. */
  viewer(request: Request): Promise<Viewer>;
  report(error: unknown): void;
}

export interface Viewer {
  login: string;
  /** Every project that they may read. */
  projects(): Promise<Project[]>;
  project(prefix: string): Promise<Project | undefined>;
  /** Whether to offer controls. The answer may be stale; that of `controls` never is. */
  mayWrite(project: Project): Promise<boolean>;
  /** The only way to change anything. Nothing for someone who may not write. */
  controls(project: Project): Promise<Controls | undefined>;
}

/** One repository, for reading. */
export interface Project {
  name: string;
  /** Goes before a run's id in the API. Empty, or ends in `~`. */
  prefix: string;
  /** By run id. What a revision holds never changes. */
  revisions(): Promise<ReadonlyMap<string, string>>;
  stateFile(id: string, revision: string, name: string): Promise<string | undefined>;
  links(run: Run): Links;
  /** Whether a worker has the run, or is on its way. */
  isAttended(run: Run): boolean;
  transcript(run: Run, attempt: Attempt): Promise<Transcript>;
  /** Nothing when the commits are no longer kept. */
  diff(work: Work): Promise<string | undefined>;
  /** The config that the run works with. */
  config(run: Run): Promise<string | undefined>;
  /** The branch on which files of that role are read and edited. */
  branchFor(run: Run, role: FileRole): string;
  /** The files at the tip of one of those branches. */
  files(run: Run, branch: string): Promise<PlanFiles & { commit: string }>;
}

export interface Start {
  source: { issue: number } | { path: string } | { text: string };
  base?: string;
  overrides: Overrides;
  yolo?: boolean;
}

export interface Edit {
  branch: string;
  /** The commit that was read; the branch may not exist yet. */
  parent: string;
  path: string;
  /** Null deletes the file. */
  text: string | null;
  message: string;
}

/** One repository, as one writer changes it. */
export interface Controls {
  /** Gives the run's id. */
  start(start: Start): Promise<string>;
  /** Saves an event and sees that a worker comes if one is needed. Gives the reason if the run refuses it. */
  record(id: string, event: OutsideEvent): Promise<string | undefined>;
  /** Gives the new commit, or nothing when the branch has moved past `parent`. */
  commit(edit: Edit): Promise<string | undefined>;
}

/** Ends the request with a message for the person who sent it. */
export function refuse(status: 400 | 401 | 403 | 404 | 409 | 413, message: string): never {
  throw new HTTPException(status, { message });
}
