import { plain } from "../wording.ts";

/** A list item that stands for another issue. */
export interface Link {
  /** As a person would write it: `#12`, or `owner/repo#12`. */
  name: string;
  /** Absent for an issue of another repository. */
  number?: number;
  /** The item's first line, and what that says besides the link. */
  item: string;
  words: string;
  /** The item starts with the link. One at its end may be a mere remark, as in "Undo the workaround (#12)". */
  leads: boolean;
}

const REFERENCE = String.raw`(?:[\w.-]{1,39}/[\w.-]{1,100})?#[1-9]\d{0,8}|GH-\d{1,9}|https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull)/\d{1,9}(?:[/#?][^\s()<>]*)?`;
const LEADING = new RegExp(
  String.raw`^[*_]*(?:\[([^\]]*)\]\((${REFERENCE})\)|<?(${REFERENCE})>?)[*_]*(?![\p{L}\d'’])`,
  "iu",
);
const TRAILING = new RegExp(String.raw`(?:\[[^[\]]*\]\((${REFERENCE})\)|(?<![\w/])(${REFERENCE}))[)>*_.]*$`, "i");
const ANYWHERE = new RegExp(String.raw`(?<![\w/&])(?:${REFERENCE})`, "gi");
const LONGEST_ITEM = 1000;

/** `repository` is the address of the repository's page. */
export function linkIn(item: string, repository: string): Link | undefined {
  const text = item.trim();
  if (text.length > LONGEST_ITEM) return undefined;
  const leading = LEADING.exec(text);
  const match = leading ?? TRAILING.exec(text);
  if (!match) return undefined;
  const reference = (leading ? (leading[2] ?? leading[3]) : (match[1] ?? match[2])) ?? "";
  const rest = leading ? `${leading[1] ?? ""}${text.slice(match[0].length)}` : text.slice(0, match.index);
  const link = resolve(reference, repository);
  // An item that names several issues stands for none of them.
  if (issuesIn(rest, repository).some(({ name }) => name !== link.name)) return undefined;
  const words = plain(rest.replace(ANYWHERE, "")).replace(/^[\s:：—–-]+|[\s(:：—–→<-]+$/g, "");
  return { ...link, item: text, words, leads: leading !== null || words === "" };
}

/** Such an item, as in "#4 and #5", leaves its work to issues of which no one is its story. */
export function startsWithSeveral(item: string, repository: string): boolean {
  return LEADING.test(item) && !linkIn(item, repository);
}

export function issuesIn(text: string, repository: string): Pick<Link, "name" | "number">[] {
  return (text.match(ANYWHERE) ?? []).map((reference) => resolve(reference, repository));
}

function resolve(reference: string, repository: string): Pick<Link, "name" | "number"> {
  const address = /^(https?:\/\/[^/]+)\/([^/]+\/[^/]+)\/\w+\/(\d+)/i.exec(reference);
  const [, short = "", digits = ""] = /^(?:(.*)#|GH-)(\d+)$/i.exec(reference) ?? [];
  const [holder = "", number = ""] = address ? address.slice(2) : [short, digits];
  const own = repository.toLowerCase();
  const isOwn = address
    ? own === `${address[1]}/${holder}`.toLowerCase()
    : own.endsWith(holder && `/${holder.toLowerCase()}`);
  return isOwn ? { name: `#${Number(number)}`, number: Number(number) } : { name: `${holder}#${number}` };
}
