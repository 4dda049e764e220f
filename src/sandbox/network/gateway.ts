import { isIPv4, type Server, type Socket } from "node:net";
import { hostname } from "node:os";
import { pipeline } from "node:stream";
import { listSockets, portsServedFrom } from "../listeners.ts";
import type { Env, Launch } from "../sandbox.ts";
import { addressesOf, dial, webProxy } from "./dial.ts";
import { isLinkLocal, LOCALHOST, parseRule, portsFor } from "./hosts.ts";
import { NAME_SERVER, serveNames } from "./names.ts";
import type { Namespace } from "./namespace.ts";

/** Reserved for benchmarks, so no real host has one of them. */
const STAND_IN_RANGE = { prefix: "198.18", mask: "255.255.0.0" };
const MOST_NAMES = 250;
const DNS_PORT = 53;

/** What all the seats of a sandbox may reach. */
export interface Policy {
  /** Rules. It grows by what observed launches contact. */
  allowed: Set<string>;
  /** Each is called when `allowed` has gained a port on loopback, for which no seat would ask by name. */
  watchers: Set<() => unknown>;
  /** Says how the harness itself reaches the network. */
  env: Env;
  /** On a person's machine, their checkout. An observed launch never finds a server that runs there. */
  project?: string;
  /** Adds the package managers' registries to `allowed`. */
  findRegistries(): Promise<void>;
}

/**
 * A seat's only way out. Each allowed name gets an address inside the seat's network, and what connects there is passed
 * on. So no program has to know of a proxy.
 */
export class Gateway {
  readonly #namespace: Namespace;
  readonly #policy: Policy;
  /** By host: its address inside. */
  readonly #addresses = new Map<string, Promise<string>>();
  /** By `host:port`. */
  readonly #relays = new Map<string, Promise<Server[]>>();
  readonly #sockets = new Set<{ destroy(): unknown }>();
  #launch: Pick<Launch, "hosts" | "onHost" | "portsOf"> = {};
  /** Every launch so far has been an observed one, so nothing of a story's can be in the seat. */
  #isObserving = true;
  /** The ports of the job's services. Any other port on loopback is the seat's own to use. */
  #localPorts: number[] = [];

  private constructor(namespace: Namespace, policy: Policy) {
    this.#namespace = namespace;
    this.#policy = policy;
  }

  static async open(namespace: Namespace, policy: Policy): Promise<Gateway> {
    const gateway = new Gateway(namespace, policy);
    await namespace.assign(`${STAND_IN_RANGE.prefix}.0.1`, STAND_IN_RANGE.mask);
    const queries = await namespace.bind(NAME_SERVER, DNS_PORT);
    gateway.#sockets.add({ destroy: () => queries.close() });
    policy.watchers.add(gateway.#openLoopback);
    serveNames(queries, (host) => gateway.#resolve(host));
    return gateway;
  }

  get pid(): number {
    return this.#namespace.pid;
  }

  /** Opens what this launch may reach without asking for a name, and closes what it may not. */
  async admit(launch: Launch): Promise<void> {
    this.#launch = launch;
    this.#isObserving &&= launch.isObserved === true;
    this.#localPorts = await this.#loopbackPorts();
    for (const [key, relay] of this.#relays) {
      const { host, ports } = parseRule(key);
      if (this.#portsFor(host).includes(ports[0] ?? 0)) continue;
      this.#relays.delete(key);
      for (const server of await relay) server.close();
    }
    const numbered = [...this.#rules()].map((rule) => parseRule(rule).host).filter((host) => isIPv4(host));
    for (const host of new Set([LOCALHOST, ...numbered])) if (!isLinkLocal(host)) await this.#relayAll(host);
  }

  async close(): Promise<void> {
    this.#policy.watchers.delete(this.#openLoopback);
    this.#namespace.close();
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.clear();
    for (const relay of this.#relays.values()) for (const server of await relay) server.close();
  }

  /** Of what listens on the machine, a seat reaches what a rule names or an observed launch contacts. */
  async #loopbackPorts(): Promise<number[]> {
    const { env, project } = this.#policy;
    const listening = await localPorts(env);
    const named = portsFor(this.#rules(), LOCALHOST);
    const withheld = this.#isObserving ? (project ? await portsServedFrom(project) : []) : listening;
    return listening.filter((port) => named.includes(port) || !withheld.includes(port));
  }

  readonly #openLoopback = async (): Promise<void> => {
    this.#localPorts = await this.#loopbackPorts();
    await this.#relayAll(LOCALHOST);
  };

  #learn(rule: string): void {
    const { allowed, watchers } = this.#policy;
    const isNewPort = !allowed.has(rule) && parseRule(rule).host === LOCALHOST;
    allowed.add(rule);
    if (isNewPort) for (const watcher of watchers) watcher();
    this.#launch.onHost?.(rule, "contacted");
  }

  #rules(): string[] {
    return [...this.#policy.allowed, ...(this.#launch.hosts ?? [])];
  }

  #portsFor(host: string): number[] {
    return host === LOCALHOST ? this.#localPorts : portsFor(this.#rules(), host);
  }

  async #resolve(host: string): Promise<string | undefined> {
    if (host === hostname().toLowerCase() || `.${host}`.endsWith(`.${LOCALHOST}`)) return "127.0.0.1";
    if (this.#isObserving) await this.#observe(host);
    else if (this.#portsFor(host).length === 0) await this.#policy.findRegistries();
    if (this.#portsFor(host).length === 0) return void this.#launch.onHost?.(host, "refused");
    const exists = await addressesOf(host, this.#policy.env).catch(() => undefined);
    // A name such as lvh.me means whichever machine asks, so it leads to the seat's own servers too.
    if (exists?.some(({ address }) => address === "127.0.0.1")) return "127.0.0.1";
    const hasRoom = this.#addresses.has(host) || this.#addresses.size < MOST_NAMES;
    return exists && hasRoom ? this.#relayAll(host) : undefined;
  }

  async #observe(host: string): Promise<void> {
    const ports = (await this.#launch.portsOf?.(host)) ?? [];
    for (const rule of [host, ...ports.map((port) => `${host}:${port}`)]) this.#learn(rule);
  }

  async #relayAll(host: string): Promise<string> {
    const assigned = this.#addresses.get(host) ?? this.#assign(host);
    this.#addresses.set(host, assigned);
    const address = await assigned;
    const relays = this.#portsFor(host).map((port) => {
      const relay = this.#relays.get(`${host}:${port}`) ?? this.#relay(host, address, port);
      this.#relays.set(`${host}:${port}`, relay);
      return relay;
    });
    await Promise.all(relays);
    return address;
  }

  async #assign(host: string): Promise<string> {
    if (host === LOCALHOST) return "127.0.0.1";
    if (!isIPv4(host)) return `${STAND_IN_RANGE.prefix}.1.${this.#addresses.size + 1}`;
    await this.#namespace.assign(host, "255.255.255.255");
    return host;
  }

  /** A port that the seat holds itself stays the seat's. */
  async #relay(host: string, address: string, port: number): Promise<Server[]> {
    const inside = host === LOCALHOST ? [address, "::1"] : [address];
    const servers = await Promise.all(inside.map((each) => this.#namespace.listen(each, port).catch(() => [])));
    return servers
      .flat()
      .map((server) =>
        Object.assign(server, { allowHalfOpen: true }).on("connection", (socket) => this.#pass(socket, host, port)),
      );
  }

  async #pass(inside: Socket, host: string, port: number): Promise<void> {
    this.#track(inside);
    if (this.#isObserving && host === LOCALHOST) this.#learn(`${host}:${port}`);
    const outside = await dial(host, port, this.#policy.env).catch(() => undefined);
    if (!outside) return void inside.destroy();
    this.#track(outside);
    const end = (error: unknown) => error && [inside.destroy(), outside.destroy()];
    pipeline(inside, outside, end);
    pipeline(outside, inside, end);
  }

  #track(socket: Socket): void {
    this.#sockets.add(socket.setNoDelay().on("error", () => {}));
    socket.on("close", () => this.#sockets.delete(socket));
  }
}

/** What listens on this machine, apart from the two services that would lead anywhere. */
async function localPorts(env: Env): Promise<number[]> {
  const proxy = webProxy(env);
  const barred = [DNS_PORT, proxy && parseRule(proxy.host).host === LOCALHOST ? Number(proxy.port) : 0];
  return (await listSockets()).map(({ port }) => port).filter((port) => !barred.includes(port));
}
