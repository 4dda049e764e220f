import { spawn } from "node:child_process";
import type { Socket as Datagrams } from "node:dgram";
import { once } from "node:events";
import type { Server } from "node:net";
import { text } from "node:stream/consumers";
import pLimit from "p-limit";
import { quote } from "shell-quote";
import { ROOT_ENV } from "../confine.ts";

/** Gives loopback a further address, and brings it up. Perl is on every runner, where `ip` may not be. */
const ASSIGN = `
my ($name, $address, $mask) = @ARGV;
socket(S, 2, 2, 0);
sub set { ioctl(S, $_[0], my $request = pack("a16 a24", $_[1], $_[2])) or die "$name: $!\\n" }
set(0x8914, "lo", pack("s", 1));
set(0x8916, $name, pack("S x2 C4", 2, split /\\./, $address));
set(0x891c, $name, pack("S x2 C4", 2, split /\\./, $mask));`;

/** Lives in the namespace, and passes each socket that it opens there to the harness, which serves it. */
const KEEPER = `
let aliases = 0;
const fail = (error) => process.send({ error: error.message });
process.on("disconnect", () => process.exit()).on("message", ({ mask, address, port, isUdp }) => {
  if (mask) {
    const words = ["-e", ${JSON.stringify(ASSIGN)}, "lo:" + aliases++, address, mask];
    return require("child_process").execFile("perl", words, (error) => (error ? fail(error) : process.send({})));
  }
  const socket = isUdp ? require("dgram").createSocket("udp4").bind(port, address) : require("net").createServer().listen(port, address);
  socket.on("error", fail).on("listening", () => process.send({ more: true }, socket, () => socket.close(() => process.send({}))));
});
process.send({ pid: process.pid });`;

/** A network with nothing in it but the sockets that the harness puts there. */
export interface Namespace {
  /** Of a process inside it, for `nsenter`. */
  pid: number;
  /** Makes every address under the mask one of the namespace's own. */
  assign(address: string, mask: string): Promise<unknown>;
  listen(address: string, port: number): Promise<Server>;
  bind(address: string, port: number): Promise<Datagrams>;
  close(): void;
}

interface Reply {
  pid?: number;
  error?: string;
  /** The reply that ends the request is still to come. */
  more?: boolean;
}

/** `enter` makes the command line that runs a script in a new network namespace, with the rights to set it up. */
export async function openNamespace(enter: (script: string) => [string, string[]]): Promise<Namespace> {
  // The channel is standard input, since sudo closes every higher descriptor.
  const script = `NODE_CHANNEL_FD=0 exec ${quote([process.execPath, "-e", KEEPER])}`;
  const keeper = spawn(...enter(script), { cwd: "/", env: ROOT_ENV, detached: true, stdio: ["ipc", "ignore", "pipe"] });
  const death = Promise.all([keeper.stderr && text(keeper.stderr), once(keeper, "exit")]).then(([said]) => {
    throw new Error(said?.trim() || "the keeper of its network has ended");
  });
  death.catch(() => {});

  function reply<Handle>(): Promise<Reply & { handle: Handle }> {
    let handle: unknown;
    const answered = new Promise<Reply & { handle: Handle }>((resolve, reject) => {
      keeper.on("message", function take(message: Reply, given) {
        handle ??= given;
        if (message.more) return;
        keeper.off("message", take);
        if (message.error) reject(new Error(message.error));
        else resolve({ ...message, handle: handle as Handle });
      });
    });
    return Promise.race([answered, death]);
  }
  const inTurn = pLimit(1);
  function ask<Handle>(request: object): Promise<Handle> {
    return inTurn(async () => {
      keeper.send(request, () => {});
      return (await reply<Handle>()).handle;
    });
  }

  const { pid = 0 } = await reply();
  return {
    pid,
    assign: (address, mask) => ask({ address, mask }),
    listen: (address, port) => ask({ address, port }),
    bind: (address, port) => ask({ address, port, isUdp: true }),
    close: () => void (keeper.connected && keeper.disconnect()),
  };
}
