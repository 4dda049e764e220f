/** What documentation, and the defaults of common images, put in a password's place. */
const STOCK_WORDS =
  /^(?:my|your|our|the|db|super|user|test(?:ing)?|dev(?:elopment)?|example|pass(?:wo?r?d)?|pwd|secret|token|key|api|here|change(?:me|it|this)|postgres|minioadmin|admin|root|guest|[_-]){1,8}$/i;
/** A variable, a template's slot, or a blank. */
const SLOT = /^[$%<{[]|[{}<>]|^(?:\W+|x+)$/i;

/** Everybody knows such a password, and honest code is full of the same words. */
export function isStockPassword(text: string): boolean {
  return STOCK_WORDS.test(text);
}

export function isPlaceholder(text: string): boolean {
  return SLOT.test(text) || isStockPassword(text);
}
