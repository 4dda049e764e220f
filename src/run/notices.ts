import type { NoticeBody, Question, Run } from "./run.ts";

export function notify(run: Run, at: number, body: NoticeBody): void {
  run.notices.push({ id: `N${run.notices.length + 1}`, at, ...body });
}

export function ask(run: Run, fields: Omit<Question, "id" | "askedAt">, at: number): void {
  const id = `Q${run.questions.length + 1}`;
  const { deadline } = run.settings;
  const expires = deadline !== undefined && fields.recommended !== undefined;
  run.questions.push({ ...fields, id, askedAt: at, deadline: expires ? at + deadline : undefined });
  notify(run, at, { kind: "DECISION", question: id });
}
