import type { Agent, Conversation, Ran, Session, Usage } from "../../agents/agent.ts";
import { objectionPrompt } from "../../prompts/objections.ts";
import type { Seat } from "../../sandbox/sandbox.ts";

const MOST_OBJECTIONS = 2;

interface Course {
  /** Takes the place of the session's prompt, if that conversation can be resumed. */
  earlier?: { conversation: Conversation; prompt: string };
  resultPath: string;
  /** What is wrong with what the agent has handed in so far. */
  objections(): Promise<string[]>;
}

/** Runs a session, and resumes it while the harness objects to its result. That costs less than a fresh one. */
export async function converse(agent: Agent, seat: Seat, session: Session, course: Course): Promise<Ran> {
  const deadline = performance.now() + session.timeoutMs;
  const said = new Set<string>();
  let usage: Usage | undefined;
  let turns = 0;
  const budget = () => session.budgetUsd && session.budgetUsd - (usage?.notional ? 0 : (usage?.usd ?? 0));
  async function turn(prompt: string, resume?: Conversation): Promise<Ran> {
    const spent = usage;
    const further = turns++ > 0 && { name: `${session.name}-turn-${turns}`, timeoutMs: deadline - performance.now() };
    const onUsage = (more: Usage) => session.onUsage?.(sum(spent, more));
    const ran = await agent.run(seat, { ...session, ...further, prompt, resume, onUsage, budgetUsd: budget() });
    if (ran.ending.as !== "unresumable") usage = sum(spent, ran.usage);
    if (ran.lastWords?.trim()) said.add(ran.lastWords.trim());
    return ran;
  }

  let ran = course.earlier && (await turn(course.earlier.prompt, course.earlier.conversation));
  if (!ran || ran.ending.as === "unresumable") ran = await turn(session.prompt);
  for (let round = 0; round < MOST_OBJECTIONS && ran.conversation && ran.ending.as === "finished"; round++) {
    const objections = await course.objections();
    if (objections.length === 0 || session.signal.aborted || performance.now() >= deadline) break;
    const prompt = objectionPrompt(objections, course.resultPath);
    for (const line of prompt.trimEnd().split("\n")) session.onProgress(`Ralph: ${line}`);
    const next = await turn(prompt, ran.conversation);
    if (next.ending.as === "unresumable") break;
    ran = next;
  }
  // A question in its first ending matters more than an apology in its last.
  return { ...ran, usage: usage ?? {}, lastWords: [...said].join("\n\n") || undefined };
}

function sum(first: Usage | undefined, second: Usage): Usage {
  if (!first) return second;
  const add = (a?: number, b?: number) => (a === undefined ? b : a + (b ?? 0));
  const [a, b] = [first.tokens, second.tokens];
  return {
    ...first,
    ...second,
    usd: add(first.usd, second.usd),
    tokens: a && b ? { input: a.input + b.input, cached: a.cached + b.cached, output: a.output + b.output } : (a ?? b),
    cpuMs: add(first.cpuMs, second.cpuMs),
    peakBytes: Math.max(first.peakBytes ?? 0, second.peakBytes ?? 0) || undefined,
  };
}
