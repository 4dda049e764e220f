import { openQuestions } from "./board.ts";
import type { Command } from "./commands.ts";
import { CHOICES } from "./harness-questions.ts";
import type { Question, Run } from "./run.ts";

type Reply = Omit<Command & { name: "answer" }, "name">;

export function withdrawQuestions(run: Run, isMoot: (question: Question) => boolean): void {
  for (const question of openQuestions(run)) if (isMoot(question)) question.withdrawn = true;
}

/** Answers the named question, or the only open one. Returns why not, if it cannot. */
export function answerQuestion(run: Run, reply: Reply, by: string, at: number): string | undefined {
  const open = openQuestions(run);
  const named = reply.question ?? namedByStory(open, reply.text)?.id;
  const text = named && !reply.question ? reply.text.trim().replace(/^\S+\s+/, "") : reply.text;
  const question = named ? run.questions.find(({ id }) => id === named.toUpperCase()) : open[0];
  const ids = open.map(({ id }) => id).join(", ");
  if (open.length === 0 && !question) return "No question is open.";
  if (!question) return `There is no question ${named}. Open: ${ids}.`;
  if (!named && open.length > 1)
    return `Which question is that for? Name one of ${ids}, as in: answer ${question.id} ${text.slice(0, 40)}`;
  if (question.answer) return `${question.id} has been answered already.`;
  if (question.withdrawn) return `${question.id} no longer needs an answer.`;
  const chosen = readAnswer(question, text.trim(), reply.as);
  return "refusal" in chosen ? chosen.refusal : decide(run, question, { text: chosen.text, by, at });
}

function namedByStory(open: readonly Question[], text: string): Question | undefined {
  const word = /^(\S+)\s+\S/.exec(text.trim())?.[1]?.toLowerCase();
  const matches = open.filter(({ story }) => story?.toLowerCase() === word && !/^[\d.]+$/.test(story ?? ""));
  return word && matches.length === 1 ? matches[0] : undefined;
}

function readAnswer(question: Question, typed: string, meant: Reply["as"]): { text: string } | { refusal: string } {
  const { id, kind, options } = question;
  const quoted = meant ? undefined : /^["“'](\d+)["”']$/.exec(typed)?.[1];
  const [, label, number] = (meant !== "text" && /^(option\s*|#)?(\d+)[.)]?$/i.exec(typed)) || [];
  const option = options[Number(number) - 1];
  const isPlace = meant === "option" || (label !== undefined && options.length > 0);
  if (isPlace || (option !== undefined && CHOICES[kind]))
    return option === undefined ? askAgain(question) : { text: option };
  const namesake = options.find((each) => number !== undefined && /^\W*(\d+)(?![\d.,]*\d)/.exec(each)?.[1] === number);
  if (option !== undefined && namesake !== undefined && namesake !== option) {
    const forms = `answer ${id} option ${number}, or answer ${id} option ${options.indexOf(namesake) + 1}`;
    return { refusal: `Does ${number} mean option ${number} (${option}), or ${namesake} itself? Write: ${forms}` };
  }
  const text = option ?? quoted ?? typed;
  const choices = CHOICES[kind];
  if (!choices) return { text };
  // These permit things, so nothing but the whole answer chooses.
  const whole = text.toLowerCase().replace(/[.!]+$/, "");
  const choice = choices.find(({ option: each, words }) => each.toLowerCase() === whole || words.includes(whole));
  return choice ? { text: choice.option } : askAgain(question);
}

function askAgain({ id, kind, text, options }: Question): { refusal: string } {
  const listed = options.map((option, at) => {
    const word = CHOICES[kind]?.[at]?.words[0];
    return `\n${at + 1}. ${option}${word ? ` ("${word}")` : ""}`;
  });
  return {
    refusal: `${id} is still open: ${text}${listed.join("")}\n\nAnswer ${id} with a number from 1 to ${options.length}.`,
  };
}

/** Takes the recommendation wherever the deadline has passed. */
export function expireQuestions(run: Run, at: number): void {
  for (const question of openQuestions(run)) {
    const text = question.options[(question.recommended ?? 0) - 1];
    if (text !== undefined && question.deadline !== undefined && question.deadline <= at)
      decide(run, question, { text, at });
  }
}

function decide(run: Run, question: Question, answer: NonNullable<Question["answer"]>): undefined {
  question.answer = answer;
  CHOICES[question.kind]?.[question.options.indexOf(answer.text)]?.take(run, question, answer.at);
}
