const titleStart = /^.{0,100}/su;

/** One line without bold marks or link targets. Code spans are kept as written. */
export function plain(text: string): string {
  if (!/[^\S ]| {2}|\*\*|\]\(|<!--|^__/.test(text)) return text.trim();
  return text
    .replace(/\s{2,}|[^\S ]/g, " ")
    .replace(/(`[^`]*`)|\*\*(?!\/)|!?\[([^[\]]*)\]\([^()]*\)|<!--[^<>]*-->/g, "$1$2")
    .replace(/^__([^_]+ [^_]+)__/, "$1")
    .trim();
}

/** The whole text if it is short, else its first sentence or as many words as fit. */
export function titleFrom(text: string): string {
  const whole = plain(text.slice(0, 2000));
  const start = titleStart.exec(whole)?.[0] ?? "";
  if (start === whole) return whole;
  const sentence = /^(.{20,}?)(?:(?<!\b(?:e\.g|i\.e|etc|vs))\. |。| [—–-] )/.exec(start);
  return sentence?.[1] ?? `${start.replace(/[,;:]? \S{0,30}$/, "")}…`;
}

/** Lower case, without emoji, numbering or closing punctuation, for matching headings and labels. */
export function bare(text: string): string {
  return plain(text.slice(0, 200))
    .toLowerCase()
    .replace(/^[^\p{L}]+|[^\p{L}\p{N})]+$/gu, "");
}

export const storyWord = /^(?:us|(?:user )?story)$/;
export const taskWord = /^(?:task|задача|任务|任務|タスク|작업|태스크|tarea|tarefa|tâche|aufgabe)$/;
export const stepWord = /^(?:step|шаг|步骤|步驟|ステップ|手順|단계|paso|passo|schritt)$/;
export const phaseWord = /^(?:phase|stage|milestone|фаза|этап|fase|étape|阶段|階段|フェーズ)$/;

/** Editors and chat tools turn the hyphen in `US-002` into a dash. */
export function withPlainHyphens(text: string): string {
  return text.replace(/(?<=\b[A-Z]{1,12})[‐-―−－](?=\d)/g, "-");
}

/** How a line such as "Task 3: Print it" or "US-004 Sort" names itself, however loosely that is typed. */
export interface NumberedName {
  /** In lower case. */
  label: string;
  number: string;
  /** The same for every spelling of the name. */
  key: string;
  /** Punctuation sets the name off from a title, so that it is not just the subject of a sentence. */
  isTitled: boolean;
}

export function numberedName(text: string): NumberedName | undefined {
  if (!/\p{N}/u.test(text.slice(0, 32))) return undefined;
  const written = text.slice(0, 48);
  // Normalising is slow, and changes nothing in ASCII.
  const normal = /[^ -~]/.test(written) ? written.normalize("NFKC").replace(/\p{Cf}/gu, "") : written;
  const start = normal.replace(/[*_`]/g, "").toLowerCase();
  const match =
    /^[^\p{L}\d]*(?:x\] )?((?:user )?\p{L}{1,12})[\s\p{Pd}−#.]{0,3}(\d+(?:[.-]\d+)*[a-z]?)(?![a-z\d])(\]? ?(?:[:.)|\]—–]|- |$))?/u.exec(
      start,
    );
  if (!match) return undefined;
  const [, label = "", number = ""] = match;
  return { label, number, key: `${label} ${number.replace(/(?<!\d)0+(?=\d)/g, "")}`, isTitled: match[3] !== undefined };
}

const priorityWords = ["critical", "high", "medium", "low"];

export function priorityOf(text: string): number | undefined {
  const number = /^\W*?p?(-?\d+(?:\.\d+)?)\b/i.exec(text.slice(0, 40))?.[1];
  if (number) return Number(number);
  const rank = priorityWords.findIndex((word) => bare(text).startsWith(word));
  return rank < 0 ? undefined : rank;
}

export const criteriaLabel =
  /^(?:acceptance(?: criteri(?:a|on)| tests?| scenarios)?|(?:success|exit) criteria|criteria|definition of done|done when|ac|критерии (?:при[её]мки|успеха)|成功(?:标准|標準|基準)|criterios de éxito|critérios de (?:aceite|sucesso)|critères de succès|erfolgskriterien|验收标准|驗收標準|受け?入れ?(?:基準|条件)|完了条件|критерии готовности|critères d['’]acceptation|(?:criterios|escenarios) de aceptación|critérios de aceita(?:ção)?|akzeptanzkriterien|abnahmekriterien|(?:인수|수락) (?:조건|기준))(?: ?\(.*\))?$/;

/** Those of `criteriaLabel` that a whole product has as often as a story. */
export const successLabel = /success|успеха|成功|éxito|sucesso|succès|erfolg/;

export const questionsLabel =
  /^(?:(?:open|unresolved|outstanding) questions?|открытые вопросы|questions ouvertes|preguntas abiertas|offene fragen|(?:待解决|开放|未决)问题|未解決の(?:質問|問題))/;

export const manualLabel =
  /^(?:manual|human)(?:[ -]only)? (?:steps?|tasks?|actions?|setup|qa|testing|verification)(?: ?\(.*\))?$/;

/** Only a plain statement counts: "Add a manual override" is work for an agent. */
export function isManual(written: string): boolean {
  const title = written.replace(/^task: /i, "");
  return (
    /[[(](?:manual|human)(?:[ -](?:only|step|task|action))?[\])]/i.test(title) ||
    /^(?:manual|human)(?: step| task)?:|^manually (?:test|verify|check|confirm)\b/i.test(title) ||
    /^(?:\w+ [—–-] )?(?:user )?manual (?:testing|test|qa|verification)(?:$|:| [—–-] | ['"‘“(]| (?:of|on|in|with) )/i.test(
      title,
    )
  );
}
