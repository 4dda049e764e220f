import { shipped } from "./shipped.ts";

/** Outside `.github/workflows/`, where it would run in every copy of Ralph's repository. */
export const WORKFLOW_TEMPLATE = "templates/ralph.yml";

export interface WorkflowChoices {
  uses: string;
  defaultBranch: string;
  /** With the App's address, the file has no event job. */
  appUrl?: string;
  /** Secrets that the worker must get, besides the agents' usual keys. */
  secrets?: readonly string[];
}

export function passSecret(name: string): string {
  return `${name}: \${{ secrets.${name} }}`;
}

/** The shipped workflow for one repository. It is edited as text, which keeps its comments and its layout. */
export function workflowText({ uses, defaultBranch, appUrl, secrets = [] }: WorkflowChoices): string {
  const original = shipped(WORKFLOW_TEMPLATE).replaceAll("\r\n", "\n");
  const added = [...new Set(secrets)].filter((name) => !original.includes(` ${name}: `));
  const edits: [RegExp, string | undefined][] = [
    [/^(#.*\n)+/, '# Runs Ralph. Its settings are in .github/ralph.yml, and "ralph doctor" checks both files.\n'],
    [/ # zizmor: .*/g, ""],
    [/&ralph .*|\*ralph$/gm, uses],
    [/(?<=\[)main, master/, JSON.stringify(defaultBranch)],
    [/(?<=^ {8}env:\n)/m, added.map((name) => `          ${passSecret(name)}\n`).join("")],
    [/\n {2}# With the App, the triggers.*\n( {2}.*\n)+/, appUrl && ""],
    [/\n {2}# Records what happened[\s\S]*/, appUrl && ""],
    [/; without the App, delete this line/, appUrl && ""],
    [/app-url: .*/, appUrl && `app-url: ${JSON.stringify(appUrl)}`],
  ];
  return edits.reduce(
    (text, [pattern, replacement]) => (replacement === undefined ? text : text.replace(pattern, () => replacement)),
    original,
  );
}
