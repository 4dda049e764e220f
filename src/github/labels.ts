import { unless } from "../store/http.ts";
import { type Hub, where } from "./client.ts";

export const START_LABEL = "ralph";
export const YOLO_LABEL = "ralph:yolo";
const PRESET_LABEL = "ralph:preset:";

/** The labels that people apply. Ralph makes its status labels when it first needs them. */
export const LABELS = [
  { name: START_LABEL, color: "fbca04", description: "Ralph turns this issue into a pull request" },
  { name: YOLO_LABEL, color: "f9d0c4", description: "Ralph starts without questions about the plan" },
];

type Label = string | { name?: string };

/** GitHub's labels ignore case. */
export function nameOf(label: Label | undefined): string {
  return ((typeof label === "string" ? label : label?.name) ?? "").toLowerCase();
}

export function hasLabel(issue: { labels?: Label[] }, name: string): boolean {
  return (issue.labels ?? []).some((label) => nameOf(label) === name);
}

/** Whether an issue may have a run, as far as a payload tells. */
export function hasRalphLabel(issue: { labels?: Label[] }): boolean {
  return (issue.labels ?? []).some((label) => nameOf(label).split(":")[0] === START_LABEL);
}

/** The presets that an issue's labels name. */
export function presetsOf(issue: { labels?: Label[] }): string[] {
  const names = (issue.labels ?? []).map(nameOf).filter((name) => name.startsWith(PRESET_LABEL));
  return names.map((name) => name.slice(PRESET_LABEL.length).trim());
}

/** A label that exists is left as it is. */
export async function createLabels(hub: Hub): Promise<void> {
  for (const label of LABELS) await unless([422], hub.octokit.issues.createLabel({ ...where(hub), ...label }));
}
