import { type MemberNode, parse, type ValueNode } from "@humanwhocodes/momoa";
import { isOrdered, keyRole, recordRole, stringRole } from "../data.ts";
import { COMMENT, part, type Role, type Syntax } from "../syntax.ts";
import { withComments } from "./comments.ts";

const ENTRY_POINT = /^(exports$|\.$|\.\/|#)/;
const DEPENDENCIES = /^(d|devD|peerD|optionalD)ependencies$/;

export function readJson(source: string): Syntax | undefined {
  let document: ReturnType<typeof parse>;
  try {
    document = parse(source, { mode: "jsonc", tokens: true, allowTrailingCommas: true });
  } catch {
    return undefined;
  }
  const rangeOf = ({ loc }: Pick<ValueNode, "loc">) => [loc.start.offset, loc.end.offset] as const;
  const comments = (document.tokens ?? [])
    .filter(({ type }) => type.endsWith("Comment"))
    .map((token) => part(source, COMMENT, rangeOf(token)));
  const keyOf = ({ name }: MemberNode) => (name.type === "String" ? name.value : name.name);
  const plain = (node: ValueNode) => ("value" in node ? String(node.value) : undefined);

  function itemRole(node: ValueNode): Role | undefined {
    if (node.type === "String") return stringRole(node.value);
    if (node.type !== "Object") return undefined;
    return recordRole(
      node.members.flatMap((each) => ("value" in each.value ? [[keyOf(each), `${each.value.value}`]] : [])),
    );
  }
  function member(node: MemberNode, owner: string): Syntax {
    const key = keyOf(node);
    // Of the conditions of a package's entry point, the first that holds wins.
    const isCondition = ENTRY_POINT.test(owner) && !ENTRY_POINT.test(key);
    const family = isCondition ? "condition" : undefined;
    const role = { ...keyRole(key, plain(node.value)), isGroup: DEPENDENCIES.test(key), family };
    return part(source, "member", rangeOf(node), { children: [value(node.value, isCondition ? owner : key)], role });
  }
  function value(node: ValueNode, owner: string, role?: Role): Syntax {
    const [start, end] = rangeOf(node);
    if (node.type !== "Object" && node.type !== "Array") return part(source, node.type, [start, end], { role });
    const items =
      node.type === "Object"
        ? node.members.map((each) => member(each, owner))
        : node.elements.map((each) => value(each.value, owner, isOrdered(owner) ? undefined : itemRole(each.value)));
    const inside = [start + 1, end - 1] as const;
    const list = part(source, "list", inside, { children: withComments(items, comments, inside), list: "commas" });
    return part(source, node.type, [start, end], { children: [list], role });
  }
  return { ...part(source, "file", [0, 0], { children: [value(document.body, "")] }), end: source.length };
}
