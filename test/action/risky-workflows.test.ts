import { expect, test } from "vitest";
import { isRiskyWorkflow } from "../../src/action/risky-workflows.ts";

const secret = "jobs: {a: {env: {KEY: '${{ secrets.KEY }}'}}}";

test.each([
  [`on: push\n${secret}`, true],
  [`on: [pull_request]\n${secret}`, true],
  [`on: {push: {branches: ['ralph/**']}}\n${secret}`, true],
  [`on: {push: {branches-ignore: [main]}}\n${secret}`, true],
  ["on: push\npermissions: write-all", true],
  ["on: push\njobs: {a: {permissions: {id-token: write}}}", true],
  ["on: push\njobs:\n  a:\n    secrets: inherit", true],
  ["on: push\nenv: {ALL: '${{ toJSON(secrets) }}'}", true],
  [`on: {push: {branches: [main]}}\n${secret}`, false],
  [`on: {push: {tags: ['v*']}}\n${secret}`, false],
  [`on: schedule\n${secret}`, false],
  ["on: push\npermissions: {contents: read}\nenv: {T: '${{ secrets.GITHUB_TOKEN }}'}", false],
  ["on: push\njobs: {a: {runs-on: ubuntu-latest}}", true],
  ["on: push\njobs: {a: {permissions: {}}, b: {}}", true],
  ["on: push\npermissions: {}\njobs: {a: {runs-on: ubuntu-latest}}", false],
  ["on: push\njobs: {a: {permissions: read-all}}", false],
  ["on: push\nenv:\n  A: ${{ format('{0}', secrets.KEY) }}", true],
  [`on: {push: {branches: ['ralph**']}}\n${secret}`, true],
  ["on: [", false],
])("%s is risky: %s", (text, isRisky) => {
  expect(isRiskyWorkflow(text, "ralph/1-shop")).toBe(isRisky);
});
