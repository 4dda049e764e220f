import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync, readFileSync, rmSync } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import pMap from "p-map";

export interface LargeFile {
  oid: string;
  size: number;
  path: string;
}

interface Action {
  href: string;
  header?: Record<string, string>;
}

interface Answer {
  oid: string;
  size: number;
  actions?: { download?: Action; upload?: Action; verify?: Action };
  error?: { message: string };
}

const MEDIA_TYPE = "application/vnd.git-lfs+json";
const BATCH = 100;
const TRANSFERS = 8;
const TRANSFER_MS = 15 * 60_000;

/** The server was reached and said no. */
export class LfsRefusal extends Error {}

/** Empties a log of the LFS filter, and gives its last entry for each path. */
export function takeLog(log: string): LargeFile[] {
  if (!existsSync(log)) return [];
  const entries = [...readFileSync(log, "utf8").matchAll(/([0-9a-f]{64}) (\d*) ([^\0]+)\0/g)];
  rmSync(log);
  return [
    ...new Map(entries.map(([, oid = "", size, path = ""]) => [path, { oid, size: Number(size), path }])).values(),
  ];
}

interface Server {
  url: string;
  header?: () => Promise<string>;
  lfsFolder?: string;
}

/** A repository's Git LFS objects. They travel only to and from its own remote, whatever `.lfsconfig` says. */
export class LargeFiles {
  readonly folder: string;
  readonly #remote: Server;
  readonly #unsent = new Set<LargeFile>();
  readonly #inTurn = pLimit(1);

  constructor(folder: string, remote: Server) {
    this.folder = folder;
    this.#remote = remote;
  }

  /** An object that the server lacks stays a pointer, as it would in anyone's clone. */
  download(files: readonly LargeFile[]): Promise<void> {
    // In turn, since several checkouts want the same objects at the same moment.
    return this.#inTurn(() => {
      const missing = files.filter(({ oid }) => !existsSync(this.#pathOf(oid)));
      return this.#transfer("download", missing, (answer) => this.#receive(answer));
    });
  }

  /** They are uploaded before the next push. */
  willPush(files: readonly LargeFile[]): void {
    for (const file of files) this.#unsent.add(file);
  }

  async upload(): Promise<void> {
    const files = [...this.#unsent];
    await this.#transfer("upload", files, (answer) => this.#send(answer));
    for (const file of files) this.#unsent.delete(file);
  }

  #pathOf(oid: string): string {
    return join(this.folder, oid.slice(0, 2), oid.slice(2, 4), oid);
  }

  async #transfer(operation: string, files: readonly LargeFile[], move: (answer: Answer) => Promise<void>) {
    const { url, header } = this.#remote;
    if (!/^https?:/.test(url)) return;
    const objects = [...new Map(files.map(({ oid, size }) => [oid, { oid, size }])).values()];
    for (let start = 0; start < objects.length; start += BATCH) {
      const asked = objects.slice(start, start + BATCH);
      const action = {
        href: `${url}/info/lfs/objects/batch`,
        header: header && Object.fromEntries([(await header()).split(": ")]),
      };
      const reply = await post(action, { operation, transfers: ["basic"], objects: asked });
      const answers = ((await reply.json()) as { objects: Answer[] }).objects;
      await pMap(
        answers.filter(({ oid }) => asked.some((it) => it.oid === oid)),
        move,
        { concurrency: TRANSFERS },
      );
    }
  }

  async #receive({ oid, actions }: Answer): Promise<void> {
    if (!actions?.download) return;
    const { body } = await request(actions.download, {});
    const draft = `${this.#pathOf(oid)}.${randomUUID()}`;
    const hash = createHash("sha256");
    await mkdir(dirname(draft), { recursive: true });
    try {
      await pipeline(async function* () {
        for await (const chunk of body ?? []) {
          hash.update(chunk);
          yield chunk;
        }
      }, createWriteStream(draft));
      if (hash.digest("hex") !== oid) throw new Error(`The Git LFS object ${oid} arrived damaged.`);
      await rename(draft, this.#pathOf(oid));
    } finally {
      await rm(draft, { force: true });
    }
  }

  async #send({ oid, size, actions, error }: Answer): Promise<void> {
    if (error) throw new LfsRefusal(`Git LFS refused ${oid}: ${error.message}`);
    if (!actions?.upload) return;
    const body = await readFile(this.#pathOf(oid));
    await request(actions.upload, { method: "PUT", body }, { "content-type": "application/octet-stream" });
    if (actions.verify) await post(actions.verify, { oid, size });
  }
}

function post(action: Action, body: object): Promise<Response> {
  return request(
    action,
    { method: "POST", body: JSON.stringify(body) },
    { accept: MEDIA_TYPE, "content-type": MEDIA_TYPE },
  );
}

async function request({ href, header = {} }: Action, init: RequestInit, usual = {}): Promise<Response> {
  const headers = new Headers(usual);
  for (const [name, value] of Object.entries(header)) headers.set(name, value);
  const reply = await fetch(href, { ...init, headers, signal: AbortSignal.timeout(TRANSFER_MS) });
  if (reply.ok) return reply;
  const message = `Git LFS answered ${reply.status}: ${(await reply.text()).slice(0, 500)}`;
  throw [403, 413, 422, 507, 509].includes(reply.status) ? new LfsRefusal(message) : new Error(message);
}
