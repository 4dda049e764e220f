/** A branch with one of the names that format 1 gave to state would be taken for that. */
const SAFE_BRANCH = /^(?!refs\/|ralph-state(\/|$)|ralph-archive$|HEAD$)\w[\w-]*([./]\w[\w-]*)*(?<!\.lock)$/;

export function slugOf(text: string): string {
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.join("-");
  return slug.length <= 40
    ? slug
    : slug
        .slice(0, 41)
        .replace(/-[^-]*$/, "")
        .slice(0, 40);
}

interface Naming {
  id: string;
  issue?: number;
  title: string;
  /** The plan's own `branchName`. */
  wanted?: string;
  /** The config's `branch`. */
  pattern?: string;
  base: { branch: string };
  taken?: readonly string[];
}

/** A plan's name is honoured unless it is the base, or a branch that is already someone's. */
export function branchFor({ id, issue, title, wanted, pattern, base, taken = [] }: Naming): string {
  const used = [base.branch, ...taken].map((name) => name.toLowerCase());
  function isFree(name: string): boolean {
    const lower = name.toLowerCase();
    return used.every((other) => other !== lower && !other.startsWith(`${lower}/`) && !lower.startsWith(`${other}/`));
  }
  if (wanted && isSafe(wanted) && isFree(wanted)) return wanted;
  const name = issue === undefined ? id : [issue, slugOf(title)].filter(Boolean).join("-");
  const filled = pattern
    ?.replaceAll("{issue}", String(issue ?? ""))
    .replaceAll("{slug}", slugOf(title))
    .replaceAll("{run}", id)
    .replace(/(?<=^|[-/])[-/]+|[-/]+$/g, "");
  const preferred = filled && isSafe(filled) ? filled : `ralph/${name}`;
  // Git cannot hold `ralph/x` beside a branch named `ralph`.
  const stem = used.some((other) => preferred.toLowerCase().startsWith(`${other}/`))
    ? preferred.replaceAll("/", "-")
    : preferred;
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? stem : `${stem}-${number}`;
    if (isFree(candidate)) return candidate;
  }
}

function isSafe(name: string): boolean {
  return name.length <= 200 && SAFE_BRANCH.test(name) && !name.includes(".lock/");
}
