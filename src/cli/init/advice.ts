import { LABELS } from "../../github/labels.ts";

export const ALLOW_PULLS =
  'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General.';

export const LABEL_COMMANDS = LABELS.map(
  ({ name, color, description }) => `gh label create ${name} --color ${color} --description "${description}"`,
);

export function addSecret([usual, ...others]: readonly string[]): string {
  return `gh secret set ${usual}${others.length > 0 ? `   # or ${others.join(", or ")}` : ""}`;
}
