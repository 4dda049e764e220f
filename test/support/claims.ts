import { quote } from "shell-quote";

// Lines for the scripted agent of `project`.

/** For a model's shell, which has no `result`. */
export const SAY_DONE = `echo '{"status":"done"}' > "$RALPH_RESULT"`;

export function answer(fields) {
  return `result ${quote([JSON.stringify({ status: "done", ...fields })])}`;
}

export function claim(...evidence) {
  return answer({ evidence: evidence.map((each, index) => ({ criterion: index + 1, ...each })) });
}

export function put(path, text) {
  return `mkdir -p "$(dirname ${quote([path])})"; printf %s ${quote([text])} > ${quote([path])}`;
}

/** `reviewer` plays the closing review, and `builder` every other session. */
export function withReviewer(reviewer, builder) {
  return `if [ $RALPH_KIND = review ]; then ${reviewer}; else ${builder}; fi`;
}

export function standings({ stories }, id = "A") {
  return stories.find((story) => story.id === id).criteria.map(({ standing }) => standing);
}

export function oneStory(fields) {
  return JSON.stringify({ userStories: [{ id: "A", title: "Build A", acceptanceCriteria: ["A works"], ...fields }] });
}
