import { BlockList, isIP } from "node:net";
import type { Env } from "../sandbox.ts";

// A rule is `host`, `*.host` or either with `:port`. Without a port it stands for the usual ones.

const USUAL_PORTS = [22, 80, 443];
export const LOCALHOST = "localhost";

const SERVICE_PORTS: Record<string, number> = {
  postgres: 5432,
  postgresql: 5432,
  mysql: 3306,
  redis: 6379,
  rediss: 6379,
  mongodb: 27_017,
  amqp: 5672,
};
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/;
const ADDRESS = /\b([a-z][\w+]*):\/\/(?:[^\s/]*@)?([\w.-]+|\[::1\])(?::(\d{1,5}))?/gi;

/** The last is where AWS serves the same metadata over IPv6. */
export const LINK_LOCAL: readonly (readonly [address: string, bits: number])[] = [
  ["169.254.0.0", 16],
  ["fe80::", 10],
  ["fd00:ec2::", 32],
];
const linkLocal = new BlockList();
for (const [address, bits] of LINK_LOCAL) linkLocal.addSubnet(address, bits, isIP(address) === 6 ? "ipv6" : "ipv4");

/** Cloud machines hand out their credentials on such addresses. */
export function isLinkLocal(address: string): boolean {
  const family = isIP(address);
  return family > 0 && linkLocal.check(address, family === 6 ? "ipv6" : "ipv4");
}

export function parseRule(rule: string): { host: string; ports: number[] } {
  const [, host = "", port] = /^(.*?)(?::(\d+))?$/.exec(rule.toLowerCase()) ?? [];
  return { host: LOOPBACK.test(host) ? LOCALHOST : host, ports: port ? [Number(port)] : USUAL_PORTS };
}

/** The ports on which the rules let a seat reach this host. */
export function portsFor(rules: Iterable<string>, host: string): number[] {
  const matching = [...rules]
    .map(parseRule)
    .filter((rule) => (rule.host.startsWith("*.") ? host.endsWith(rule.host.slice(1)) : host === rule.host));
  return [...new Set(matching.flatMap(({ ports }) => ports))].filter((port) => port > 0 && port < 2 ** 16);
}

/** A rule for each URL in a text. */
export function hostsIn(text: string): string[] {
  return [...text.matchAll(ADDRESS)].map(([, scheme = "", host = "", given]) => {
    const port = given ?? SERVICE_PORTS[scheme.toLowerCase().replace(/\+.*/, "")];
    return `${host.toLowerCase()}${port ? `:${port}` : ""}`;
  });
}

/** The services that variables name, as URLs or as a pair such as `PGHOST` and `PGPORT`. */
export function servicesIn(env: Env): string[] {
  return Object.entries(env).flatMap(([name, value]) => {
    if (!name.endsWith("HOST") || !/^[\w.-]+$/.test(value)) return hostsIn(value);
    const port = env[name.replace(/HOST$/, "PORT")];
    return (port ? [port] : Object.values(SERVICE_PORTS)).map((each) => `${value}:${each}`);
  });
}
