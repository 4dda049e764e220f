import { describe, expect, test } from "vitest";
import type { Plan } from "../../src/plan/plan.ts";
import { planAsYaml, planFromAgent, readEditedPlan } from "../../src/plan/written.ts";

const story = { id: "A", title: "Parse", description: "Reads a file.", criteria: ["It works"], dependsOn: [] };
const { plan } = planFromAgent({ title: "Parser", overview: "Small.", stories: [story] }) as { plan: Plan };

function edited(from: string, to: string) {
  return readEditedPlan(plan, planAsYaml(plan).replace(from, to), "plan.yaml");
}

test.each([
  ["criteria:", "critera:", /^plan.yaml:7: .*Did you mean "criteria"/],
  ["dependsOn:", "dependOn:", /^plan.yaml:9: .*Did you mean "dependsOn"/],
  ["It works", "Lines with # survive", /^plan.yaml:8: .*quotes.*Lines with # survive/s],
  ["It works", "Returns: the text", /^plan.yaml:8: .*quotes.*Returns: the text/s],
])("an edit of %s into %s is refused with its line", (from, to, error) => {
  expect(edited(from, to)).toEqual({ error: expect.stringMatching(error) });
});

test("quoted text, and a comment on a line of its own, are read as meant", () => {
  expect(edited("It works", '"Returns: # and more"\n      # A note')).toMatchObject({
    stories: [{ criteria: ["Returns: # and more"] }],
  });
});

describe("the files that a written plan names", () => {
  function written(files, count = 1) {
    const stories = Array.from({ length: count }, (_, at) => ({ id: `S${at}`, title: `Build ${at}`, files }));
    return planFromAgent({ title: "Shop", stories }).plan.stories;
  }

  test("are kept for the scheduler, and stay out of the story's text", () => {
    const [story] = written(["./src/cart.ts", "/src/cart.ts", " README.md"]);
    expect(story.touches).toEqual(["src/cart.ts", "README.md"]);
    expect(story.description).toBe("");
  });

  test("lose whatever is no path", () => {
    expect(written([null, 7, {}, " ", "x".repeat(201), "cart.ts"])[0].touches).toEqual(["cart.ts"]);
  });

  test("are bounded for a story, and for the plan", () => {
    const many = Array.from({ length: 500 }, (_, at) => `src/${at}.ts`);
    expect(written(many)[0].touches).toHaveLength(30);
    expect(written(many, 200).flatMap(({ touches }) => touches)).toHaveLength(4000);
  });
});
