import { quote as quoteAll } from "shell-quote";

/** One word of a shell script, whatever it holds. */
export function quote(word: string): string {
  return quoteAll([word]);
}
