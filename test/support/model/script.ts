export interface Request {
  /** The text of the first user message. The CLI may have added its own reminders to it. */
  prompt: string;
  /** The text of every user message, in order. A resumed conversation ends with its new prompt. */
  said: string;
  /** How many replies this conversation has had. */
  turn: number;
  /** What the last reply's tool calls gave. */
  results: string[];
  model: string;
  system: string;
  /** The names of the tools on offer. */
  tools: string[];
  headers: Record<string, string | string[] | undefined>;
  body: object;
}

export type Reply =
  /** Calls tools, and so asks for another turn. */
  | { shell: string | string[]; text?: string }
  /** With the CLI's own tool for creating a file. */
  | { write: string; content: string; text?: string }
  | { tool: string; input: object | string; text?: string }
  /** Ends the session, by the model's choice unless it has reached its limit of tokens or refuses. */
  | { text: string; stop?: "length" | "refusal" }
  | { status: number; message?: string; code?: string; headers?: Record<string, string> }
  | { hang: true }
  /** Closes the connection before the answer, or after its first event. */
  | { drop: "before" | "during" };

export type Script = (request: Request) => Reply | Promise<Reply>;

/** The same replies in every conversation, and then a closing line. */
export function inTurn(...replies: Reply[]): Script {
  return ({ turn }) => replies[turn] ?? { text: "Done." };
}
