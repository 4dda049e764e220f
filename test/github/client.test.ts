import nock from "nock";
import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { createOctokit } from "../../src/github/client.ts";

const API = "http://127.0.0.1:9/api/v3";
const issue = { owner: "acme", repo: "shop", issue_number: 1 };
const PATH = "/repos/acme/shop/issues/1";

function client() {
  let minted = 0;
  return createOctokit({ baseUrl: API, token: async () => `token-${++minted}` });
}

beforeEach(() => nock.disableNetConnect());
afterEach(() => {
  nock.cleanAll();
  nock.enableNetConnect();
});
// Other files run in this process later.
afterAll(() => nock.restore());

test("a read that meets a gateway's HTML error page is sent again, with a token asked for anew", async () => {
  nock(API).get(PATH).reply(502, "<html>Bad gateway</html>", { "content-type": "text/html" });
  nock(API, { reqheaders: { authorization: "Bearer token-2" } })
    .get(PATH)
    .reply(200, { number: 1 });
  expect((await client().issues.get(issue)).data.number).toBe(1);
});

test("a creation whose connection breaks is not sent again blindly", async () => {
  nock(API).post(`${PATH}/comments`).replyWithError("socket hang up");
  const second = nock(API).post(`${PATH}/comments`).reply(201, {});
  await expect(client().issues.createComment({ ...issue, body: "Once" })).rejects.toThrow("socket hang up");
  expect(second.isDone()).toBe(false);
});

test("a rate limit that lifts only in a day is reported instead of waited for", async () => {
  nock(API).get(PATH).reply(429, { message: "API rate limit exceeded" }, { "retry-after": "86400" });
  await expect(client().issues.get(issue)).rejects.toThrow("rate limit");
});
