import { lstatSync } from "node:fs";
import { join, posix } from "node:path";
import { evaluate, parse } from "@humanwhocodes/momoa";
import * as z from "zod";
import { LEARNING_KINDS, LONGEST_LEARNING } from "../../run/notebook.ts";
import type { Learning, Question } from "../../run/run.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";

const LARGEST_RESULT = 5 * 2 ** 20;
const MOST_QUESTIONS = 10;
const MOST_ENTRIES = 200;
const NO_RESULT = "The session wrote no result file.";
const NOTIFICATION = ".ralph/pending-notification.txt";

export function clipped(limit: number): z.ZodType<string> {
  return z
    .string()
    .trim()
    .transform((value) => value.slice(0, limit));
}

function list(limit: number, most: number) {
  return z.array(clipped(limit)).transform((items) => items.filter(Boolean).slice(0, most));
}

/** Keeps the items that can be read. */
function lenient<Item>(item: z.ZodType<Item>, most: number): z.ZodType<Item[]> {
  return z
    .array(z.unknown())
    .catch([])
    .transform((items) => items.slice(0, most).flatMap((each) => item.safeParse(each).data ?? []));
}

export const learningSchema: z.ZodType<Omit<Learning, "id">> = z.preprocess(
  (value) => (typeof value === "string" ? { text: value } : value),
  z.object({
    text: clipped(LONGEST_LEARNING).refine(Boolean),
    kind: z.enum(LEARNING_KINDS).catch("context"),
    tags: list(40, 8).catch([]),
  }),
);

const evidenceSchema = z
  .object({
    criterion: z.coerce.number().int().positive(),
    test: z.string().max(500).optional(),
    command: z.string().max(2000).optional(),
    person: z.union([clipped(300), z.literal(true).transform(() => "")]).optional(),
  })
  .refine(({ test, command, person }) => test?.trim() || command?.trim() || person !== undefined, {
    error: 'needs a "test", a "command" or "person"',
  });

const declarationSchema = z.object({
  path: clipped(500)
    .transform((path) => posix.normalize(path.split("::")[0] ?? ""))
    .refine((path) => path !== "."),
  why: clipped(500).refine(Boolean, { error: "must give the reason" }),
});

/** What a session can mend, and loses otherwise. */
const strictSchema = z.object({
  evidence: z.array(evidenceSchema).max(MOST_ENTRIES).optional(),
  changedChecks: z.array(declarationSchema).max(MOST_ENTRIES).optional(),
});

const questionSchema = z.object({
  question: clipped(2000).optional().catch(undefined),
  options: list(300, 10).catch([]),
  recommended: z.coerce.number().int().positive().optional().catch(undefined),
});

type Asked = z.infer<typeof questionSchema>;

/** A result holds one question, or a list of them. */
export function questionsOf(
  result: Asked & { questions?: Asked[] },
): Pick<Question, "text" | "options" | "recommended">[] {
  return [result, ...(result.questions ?? [])].flatMap(({ question: text, options, recommended = 0 }) =>
    text ? { text, options, recommended: recommended <= options.length ? recommended || undefined : undefined } : [],
  );
}

/** A wrong status or a missing question fails the attempt. A slip in anything optional only loses that part. */
const resultSchema = z
  .looseObject({
    status: z
      .string()
      .trim()
      .toLowerCase()
      .pipe(z.enum(["done", "satisfied", "decision", "blocked", "error"]))
      .default("done"),
    summary: clipped(2000).optional().catch(undefined),
    subject: clipped(200).optional().catch(undefined),
    learnings: lenient(learningSchema, 10),
    evidence: lenient(evidenceSchema, MOST_ENTRIES),
    changedChecks: lenient(declarationSchema, MOST_ENTRIES),
    event: clipped(100).optional().catch(undefined),
    payload: z
      .preprocess((value) => (typeof value === "object" ? JSON.stringify(value) : value), clipped(20_000))
      .optional()
      .catch(undefined),
    ...questionSchema.shape,
    questions: z
      .array(z.preprocess((value) => (typeof value === "string" ? { question: value } : value), questionSchema))
      .max(MOST_QUESTIONS)
      .optional(),
  })
  .refine((result) => result.status !== "decision" || questionsOf(result).length > 0, {
    path: ["question"],
    error: "a decision needs one",
  });

export type Result = z.infer<typeof resultSchema>;

const notificationSchema = z.object({
  prefix: z.string().default(""),
  message: z.string(),
  details: z.string().catch(""),
});

export function resultPath(seat: Seat): string {
  return join(seat.exchange, "result.json");
}

/** The keys of a result that no session's result has. */
export function foreignKeys(result: Result): string[] {
  return Object.keys(result).filter((key) => !(key in resultSchema.shape));
}

export function describeIssues({ issues }: z.ZodError): string {
  return issues
    .slice(0, 10)
    .map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "))
    .join("; ");
}

/** `slips` are the parts that could not be read, and are left out. */
export type Reading = { result: Result; slips: string[] } | { invalid: string };

/** What the agent wrote about its session. Unless it `mustSay`, silence means `done`. */
export async function readResult(seat: Seat, mustSay: boolean): Promise<Reading> {
  const unreadable = (why: string) => ({ invalid: `The result file could not be read: ${why}.` });
  const bytes = await readUntrusted(resultPath(seat), LARGEST_RESULT);
  if (!bytes && lstatSync(resultPath(seat), { throwIfNoEntry: false }))
    return unreadable("it is not a plain file of at most 5 MB");
  const written = new TextDecoder().decode(bytes).trim();
  try {
    const given = written ? asMeant(readJson(written), seat) : await readNotification(seat);
    const { data, error } = resultSchema.safeParse(given);
    if (!data) return unreadable(describeIssues(error));
    if (mustSay && !Object.hasOwn(given as object, "status"))
      return written ? unreadable('it has no "status"') : { invalid: NO_RESULT };
    const slips = strictSchema.safeParse(given).error;
    return { result: data, slips: slips ? [`Part of the result cannot be read: ${describeIssues(slips)}.`] : [] };
  } catch (error) {
    return unreadable((error as Error).message);
  }
}

/** A code fence around it, comments and trailing commas leave no doubt about what was meant. */
function readJson(written: string): unknown {
  const text = written.replace(/^`{3,}\w*/, "").replace(/(?<!`)`{3,}$/, "");
  try {
    return JSON.parse(text);
  } catch {
    return evaluate(parse(text, { mode: "jsonc", allowTrailingCommas: true }));
  }
}

/** Models fill keys that they have no use for, and give paths into their own checkout, where evidence must not run. */
function asMeant(given: unknown, { checkout }: Seat): unknown {
  return JSON.parse(JSON.stringify(given), (key, value) => {
    if ((value === null && key !== "status") || (key === "person" && !value)) return undefined;
    return typeof value === "string" && /^(?:test|command|path)$/.test(key) ? value.replaceAll(checkout, ".") : value;
  });
}

/** The notice file that agents prompted for other Ralph loops write, as JSON or as `PREFIX: message`. */
async function readNotification(seat: Seat): Promise<object> {
  if (!lstatSync(join(seat.checkout, ".ralph"), { throwIfNoEntry: false })?.isDirectory()) return {};
  const written = new TextDecoder()
    .decode(await readUntrusted(join(seat.checkout, NOTIFICATION), LARGEST_RESULT))
    .trim();
  if (!written) return {};
  const notice = notificationSchema.parse(written.startsWith("{") ? JSON.parse(written) : { message: written });
  const [, inline = "", rest] = /^(DECISION|BLOCKED|ERROR|PROGRESS|DONE)\b:?\s*(.*)$/is.exec(notice.message) ?? [];
  const prefix = (notice.prefix || inline).toLowerCase().replace(/\W/g, "");
  const message = rest ?? notice.message;
  if (prefix === "decision") return { status: prefix, question: message, summary: notice.details };
  return {
    status: prefix === "blocked" || prefix === "error" ? prefix : "done",
    summary: `${message}\n\n${notice.details}`,
  };
}
