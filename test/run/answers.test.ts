import { describe, expect, test } from "vitest";
import { openQuestions } from "../../src/run/status.ts";
import { scene } from "./scene.ts";

describe("Ralph's own question", () => {
  function answered(text) {
    const it = scene();
    it.tell({ type: "pushRiskSeen", worker: "w", workflows: ["deploy.yml"] });
    return { refusal: it.say(`answer ${text}`), ...it.run };
  }

  test.each(["1", "option 1", "push", "Push.", "yes", "Push, and let those workflows run"])("takes %j", (text) => {
    expect(answered(text).repository.riskyWorkflows).toEqual([]);
  });

  test.each(["I refuse to approve this", "Why does it need to push?", "do not push", "push stop", "yes?", "3"])(
    "is asked again after %j",
    (text) => {
      const { refusal, repository } = answered(text);
      expect(refusal).toMatch(/still open[\s\S]*1\. Push[\s\S]*2\. Stop/);
      expect(repository.riskyWorkflows).toEqual(["deploy.yml"]);
    },
  );
});

describe("an agent's question with the options 30, 90 and 2", () => {
  function asked() {
    const it = scene();
    const questions = [{ text: "How many days?", options: ["30", "90", "2"] }];
    it.end(it.start("A"), { outcome: { as: "asked", questions } });
    return it;
  }

  test("asks back what 2 means", () => {
    const it = asked();
    expect(it.say("answer 2")).toMatch(/option 2 \(90\), or 2 itself/);
    expect(openQuestions(it.run)).toHaveLength(1);
  });

  test.each([
    ["45", undefined, "45"],
    ["1", undefined, "30"],
    ["option 2", undefined, "90"],
    ['"2"', undefined, "2"],
    ["2", "option", "90"],
    ["2", "text", "2"],
  ])("takes %j, meant as %s, for %j", (text, as, answer) => {
    const it = asked();
    it.command({ name: "answer", text, as });
    expect(it.run.questions[0].answer.text).toBe(answer);
  });
});
