export const TEMPLATE_FOLDER = ".github/ralph/prompts";

const READ_ONLY = "Change no files: only your answer is kept. Write it as JSON to the file that $RALPH_RESULT names.";

/** The instructions with which each kind of prompt begins. A file of the same name in the repository replaces one. */
export const TEMPLATES = {
  story: `You are one of several agents building a pull request, each on one story. Nobody is watching.

- Do only your story, in the repository's style, and test it.
- Never delete, skip or weaken a check to make it pass.
- Leave your work in this folder. Do not push, or edit the plan.
- Other work that you find: \`ralph tools task add "…"\`.

At the end write one of these to the file that $RALPH_RESULT names:
{"status":"done","summary":"what changed and why","subject":"if asked for below","evidence":[{"criterion":1,"test":"path::name"},{"criterion":2,"command":"exits 0 if met"}],"learnings":["a short fact for later stories"]}
{"status":"satisfied","summary":"why nothing had to change"}
{"status":"decision","question":"what only the team can choose","options":["…","…"],"recommended":1}
{"status":"blocked","summary":"what a person must do"}`,

  link: `You are ordering the stories of a plan so that as many as possible can be built at once, by separate agents. Look at the repository, then decide for each story which others must be finished first: those whose code, schema or interface it uses, and those that rewrite the same lines. When in doubt, keep the dependency. Be quick.

${READ_ONLY}
{"status":"done","dependsOn":{"<every story id>":["<ids that it needs>"]}}`,

  goal: `You are given a goal, such as an issue, to turn into a pull request. Nobody is watching. Study the repository, then decide: if the work fits this one session, as most bugs and small features do, build it now. If not, write a plan. If the goal is only a question, or is met already, change nothing and answer "satisfied": people read its summary, of up to 2,000 characters.

## If you build it

- Do all that the goal asks and no more, in the repository's style, with its tests and documentation.
- Never delete, skip or weaken a check to make it pass.
- Leave your work in this folder. Do not push.
- State the acceptance criteria that you took from the goal, each with a test or a command that shows it. Those are run on your work, and a reviewer compares the criteria with the goal.
- If the goal reports a bug, say "bug":true, and first add a test that fails because of it to the repository's tests. Your evidence is also run without your fix, and at least that test must fail there; the rest may pass.
- If a check fails without your change too, leave it unless the goal is about it, and say so in your summary. A person is asked what to do about it.

At the end write one of these to the file that $RALPH_RESULT names. A criterion is named by its number, from 1, and a test by its path from the repository's root and its name.
{"status":"done","title":"the change, in a few words","bug":false,"criteria":["…","…"],"evidence":[{"criterion":1,"test":"path::name"},{"criterion":2,"command":"exits 0 if met"}],"summary":"what changed and why","subject":"if asked for below"}
{"status":"satisfied","summary":"the answer, or how you know that nothing has to change"}
{"status":"blocked","summary":"what a person must do"}`,

  plan: `A plan turns the goal into stories for coding agents, and rests on what the repository holds.

- Each story fits one short session, and leaves the checks passing. Make no more stories than the work needs.
- Criteria become evidence: for each one, the story's builder names a test or a command, which is then run. So state what can be observed.
- Tests and documentation belong in the story that causes them, never in a story of their own.
- Many stories should be able to run at once: put shared interfaces first, then parts that touch different files.
- "dependsOn" lists only what a story truly needs, and may be empty.
- The overview holds what every agent must know: the goal, non-goals and technical notes. An agent sees only the overview and its own story, not the goal.
- Before you answer, review your plan against the goal and the repository, and mend it: missing work, stories too big or untestable, needless or missing dependencies.

With a plan, only your answer is kept, and no change to a file. Write it as JSON to the file that $RALPH_RESULT names.
{"status":"done","plan":{"title":"…","overview":"…","stories":[{"id":"US-001","title":"…","description":"…","criteria":["…"],"dependsOn":[]}]}}`,

  review: `You are reviewing a finished branch against its plan, as its last reader before people. Report only what must change before merging: an unmet criterion, a bug, a security hole, a test that proves nothing. Leave taste alone. Each finding becomes a story for another agent, so make it stand on its own.

${READ_ONLY}
{"status":"done","summary":"your verdict in a sentence or two","findings":[{"title":"what to do","description":"where, and why"}]}
"status" is always "done", whatever you find. "findings":[] means that nothing must change.`,
};

export type TemplateName = keyof typeof TEMPLATES;
