import type { Socket } from "node:dgram";
import { type Answer, decode, encode, type Packet, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";

export const NAME_SERVER = "127.0.0.1";
/** The wait is long since a name may first have to be compared with the registries. */
export const RESOLVER_SETTINGS = `nameserver ${NAME_SERVER}\noptions timeout:30 attempts:2\n`;

const NO_SUCH_NAME = 3;
const HOST_NAME = /^[\w-]{1,63}(?:\.[\w-]{1,63})*$/;

/** Answers a seat's DNS queries with what `addressOf` gives. No query is passed on, so none can carry data out. */
export function serveNames(socket: Socket, addressOf: (host: string) => Promise<string | undefined>): void {
  async function answer({ id, questions: [question] = [] }: Packet): Promise<Buffer> {
    const host = question?.name.toLowerCase() ?? "";
    // A reverse or a service lookup names no host to connect to, so it has no answer and is not refused.
    const isForAddress = question?.type === "A" || question?.type === "AAAA";
    const address = isForAddress && HOST_NAME.test(host) ? await addressOf(host) : undefined;
    const answers: Answer[] =
      address && question?.type === "A" ? [{ type: "A", name: question.name, ttl: 0, data: address }] : [];
    const flags = RECURSION_DESIRED | RECURSION_AVAILABLE | (address || !isForAddress ? 0 : NO_SUCH_NAME);
    return encode({ type: "response", id, flags, questions: question ? [question] : [], answers });
  }
  socket.on("error", () => {});
  socket.on("message", async (query, { port, address }) => {
    try {
      socket.send(await answer(decode(query)), port, address);
    } catch {
      // It was no query, or the seat has closed.
    }
  });
}

/** The lines of a hosts file that hold in a seat. Any other name has to be asked for. */
export function loopbackNames(hostsFile: string): string {
  return (hostsFile.match(/^\s*(?:127\.|::1\s).*$/gm) ?? ["127.0.0.1 localhost"]).map((line) => `${line}\n`).join("");
}
