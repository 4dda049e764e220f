import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type Answer, BILLED } from "./dialect.ts";
import { gemini } from "./gemini.ts";
import { messages } from "./messages.ts";
import { responses } from "./responses.ts";
import type { Reply, Request, Script } from "./script.ts";

/** Codex's default model reaches its tools only from JavaScript. This waits for the command, as a model would. */
const execOf = (cmd) => `// @exec: {"yield_time_ms": 600000}
let ran = await tools.exec_command(${JSON.stringify({ cmd })});
text(ran.output);
while (ran.session_id) text((ran = await tools.write_stdin({ session_id: ran.session_id, chars: "" })).output);`;
const patchOf = (path, content) =>
  `*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^/gm, "+")}\n*** End Patch`;

const SHELL_TOOLS = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: "Run it" }),
  exec_command: (cmd) => ({ cmd }),
  exec: execOf,
  run_shell_command: (command) => ({ command }),
};

const FILE_TOOLS = {
  Write: (file_path, content) => ({ file_path, content }),
  write_file: (file_path, content) => ({ file_path, content }),
  // OpenCode and pi have one name for it, and two for its path.
  write: (path, content) => ({ path, filePath: path, content }),
  create: (path, file_text) => ({ path, file_text }),
  apply_patch: patchOf,
  exec: (path, content) => `text(await tools.apply_patch(${JSON.stringify(patchOf(path, content))}));`,
};

function answerOf(reply: Reply, { tools }: Request): Answer {
  if ("write" in reply) {
    const name = tools.find((tool) => tool in FILE_TOOLS) ?? "Write";
    return { text: reply.text, calls: [{ name, input: FILE_TOOLS[name](reply.write, reply.content) }] };
  }
  const name = tools.find((tool) => tool in SHELL_TOOLS) ?? "Bash";
  const shell = "shell" in reply ? [reply.shell].flat().map((line) => ({ name, input: SHELL_TOOLS[name](line) })) : [];
  return {
    text: "text" in reply ? reply.text : undefined,
    stop: "stop" in reply ? reply.stop : undefined,
    calls: "tool" in reply ? [{ name: reply.tool, input: reply.input }] : shell,
  };
}

/** A loopback server that speaks Anthropic's, OpenAI's and Google's APIs and answers as `script` says. It accepts only `key`. */
export async function startModel(script: Script, { key = "sk-ant-dummy-key-for-tests" } = {}) {
  const requests: Request[] = [];
  /** Billed so far, counted as Ralph counts. */
  const tokens = { input: 0, cached: 0, output: 0 };
  const failures: unknown[] = [];

  async function answer(incoming, response) {
    function send(status: number, body: object, extra = {}) {
      response.writeHead(status, { "content-type": "application/json", ...extra }).end(JSON.stringify(body));
    }
    const { url, headers, method } = incoming;
    const dialect = [messages, responses, gemini].find(({ path }) => path.test(url.split("?")[0]));
    if (method !== "POST" || !dialect) return send(404, messages.error(404, "Not found"));
    const body = await json(incoming);
    const request = { ...dialect.read(body, url), headers, body };
    requests.push(request);
    if (
      ![headers["x-api-key"], headers["x-goog-api-key"], headers.authorization?.replace("Bearer ", "")].includes(key)
    ) {
      return send(401, dialect.error(401, "The key is not valid"));
    }
    const reply = await script(request);
    if ("hang" in reply) return;
    const drop = "drop" in reply && reply.drop;
    if (drop === "before") return response.destroy();
    if ("status" in reply) {
      const { status, message = "Scripted failure", code } = reply;
      return send(status, dialect.error(status, message, code), reply.headers);
    }
    for (const kind of Object.keys(tokens)) tokens[kind] += BILLED[kind];
    const written = dialect.write(answerOf(reply, request), body, url);
    if (!Array.isArray(written)) return drop ? response.destroy() : send(200, written);
    const events = written.map((it) => `${it.type ? `event: ${it.type}\n` : ""}data: ${JSON.stringify(it)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (drop) response.write(events[0].slice(0, events.length > 1 ? undefined : 20), () => response.destroy());
    else response.end(events.join(""));
  }

  const server = createServer((incoming, response) =>
    answer(incoming, response).catch((error) => {
      if (incoming.complete) failures.push(error);
      response.writeHead(400).end(JSON.stringify(messages.error(400, String(error))));
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    key,
    /** Points Claude Code at this server. */
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
    requests,
    tokens,
    /** Throws what the script threw, if anything. */
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
      if (failures.length) throw failures[0];
    },
  };
}
