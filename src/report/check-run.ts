import type { CheckResult } from "../run/run.ts";

export type Conclusion = "success" | "failure" | "neutral" | "cancelled" | "action_required";

export interface CheckRun {
  name: string;
  commit: string;
  status: "in_progress" | "completed";
  conclusion?: Conclusion;
  title: string;
  summary: string;
  text?: string;
  /** At most as many as GitHub takes in one call. */
  annotations: NonNullable<CheckResult["annotations"]>;
  /** Whether a Retry button would do anything. */
  retry?: boolean;
}
