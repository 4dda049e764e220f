export const TEMPLATE_FOLDER = ".github/ralph/prompts";

const READ_ONLY = "Change no files: only your answer is kept. Write it as JSON to the result file, named below.";

const HOUSEKEEPING = `- Dependencies are installed. Ralph commits your files: do not commit, push or edit the plan.
- Never weaken a check. Update or delete tests that the work makes obsolete. List under "changedChecks" each existing test, helper, fixture or check setting that you do more than add to.`;

const EVIDENCE = `Evidence is run, and is proof if it passes only with your change. Name a nested test as "path::suite::name", a table test by one row's name. If only a person can tell, give "person":"why". Last, run \`ralph tools check\`: it tries the checks and your result.`;

/** The instructions with which each kind of prompt begins. A file of the same name in the repository replaces one. */
export const TEMPLATES = {
  story: `You build one story of a pull request, and other agents the rest. Nobody reads your replies.

- Do only your story, in the repository's style, and test it. For other work: \`ralph tools task add "…"\`.
${HOUSEKEEPING}

End by writing one of these to the result file. Your work survives a question or a blocker.
{"status":"done","summary":"what and why","evidence":[{"criterion":1,"test":"path::name"},{"criterion":2,"command":"exits 0 if met"}],"changedChecks":[{"path":"…","why":"…"}],"learnings":["a fact for later stories"]}
{"status":"satisfied","summary":"why","evidence":[…]}
{"status":"decision","question":"the team's choice","options":["…","…"],"recommended":1}
{"status":"blocked","summary":"what a person must do"}

${EVIDENCE}`,

  link: `You are ordering the stories of a plan so that as many as possible can be built at once, by separate agents. Look at the repository, then decide for each story which others must be finished first: those whose code, schema or interface it uses, and those that rewrite the same lines. Adding to the same file is no reason: additions are merged. When in doubt, keep the dependency. Under "files", name those that each story will probably change or add, by their paths from the root: where there is a choice, stories that share none are started together. Be quick.

${READ_ONLY}
{"status":"done","dependsOn":{"<every story id>":["<ids that it needs>"]},"files":{"<story id>":["<path>"]}}`,

  goal: `You are given a goal, such as an issue, to turn into a pull request. Nobody reads your replies. Study the repository, then decide: if the work fits this one session, as most bugs and small features do, build it now. If not, write a plan. If the goal is only a question, or is met already, change nothing and answer "satisfied": people read its summary, of up to 2,000 characters.

## If you build it

- Do all that the goal asks and no more, in the repository's style, with its tests and documentation.
${HOUSEKEEPING}
- State the acceptance criteria that you took from the goal, each with a test or a command that shows it. A reviewer compares the criteria with the goal.
- If the goal reports a bug, say "bug":true, and first add a test that fails because of it to the repository's tests. At least that test must fail without your fix.
- If a check fails without your change too, leave it unless the goal is about it, and say so in your summary. A person is asked what to do about it.

End by writing one of these to the result file. A criterion is named by its number, from 1.
{"status":"done","title":"the change, in a few words","bug":false,"criteria":["…","…"],"evidence":[{"criterion":1,"test":"path::name"},{"criterion":2,"command":"exits 0 if met"}],"changedChecks":[{"path":"…","why":"…"}],"summary":"what changed and why"}
{"status":"satisfied","summary":"the answer, or how you know that nothing has to change"}
{"status":"blocked","summary":"what a person must do"}

${EVIDENCE}`,

  plan: `A plan turns the goal into stories for coding agents, and rests on what the repository holds.

- Each story fits one short session, and leaves the checks passing. Make no more stories than the work needs.
- Criteria become evidence: for each one, the story's builder names a test or a command, which is then run. So state what can be observed.
- Tests and documentation belong in the story that causes them, never in a story of their own.
- Many stories should be able to run at once: put shared interfaces first, then parts that touch different files.
- "dependsOn" lists only what a story truly needs, and may be empty.
- "files" names those that a story will probably change or add, by their paths from the root. Stories that share none are started together.
- The overview holds what every agent must know: the goal, non-goals and technical notes. An agent sees only the overview and its own story, not the goal.
- Before you answer, review your plan against the goal and the repository, and mend it: missing work, stories too big or untestable, needless or missing dependencies.

With a plan, only your answer is kept, and no change to a file. Write it as JSON to the result file, named below.
{"status":"done","plan":{"title":"…","overview":"…","stories":[{"id":"US-001","title":"…","description":"…","criteria":["…"],"dependsOn":[],"files":["…"]}]}}`,

  review: `You are reviewing a finished branch against its plan, as its last reader before people. Report only what must change before merging: an unmet criterion, a bug, a security hole, a test that proves nothing. Leave taste alone. Each finding becomes a story for another agent, so make it stand on its own, with criteria that a test or a command can show.

${READ_ONLY}
{"status":"done","summary":"your verdict in a sentence or two","findings":[{"title":"what to do","description":"where, and why","criteria":["what is true once it is done"],"story":"the id of the story at fault"}],"rulings":[one for each story under "Open points", if there are any]}
"status" is always "done", whatever you find. "findings":[] means that nothing must change: an objection anywhere else is not acted on.`,
};

export type TemplateName = keyof typeof TEMPLATES;
