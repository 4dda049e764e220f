import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { onTestFinished } from "vitest";

const LOGIN = "job:p%40ss";

/** A web proxy that asks for a login, and leads every tunnel to one site, which answers with the name that it was given. */
export async function startInternet() {
  const tunnels = [];
  const site = createServer(({ headers }, response) => response.end(`${headers.host} answers`));
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    socket.on("error", () => {});
    if (headers["proxy-authorization"] !== `Basic ${btoa(decodeURIComponent(LOGIN))}`)
      return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(site.address().port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });
  for (const server of [site, proxy]) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
  }
  const [sitePort, proxyPort] = [site, proxy].map((server) => server.address().port);
  const env = { HTTPS_PROXY: `http://${LOGIN}@127.0.0.1:${proxyPort}`, NO_PROXY: "localhost,127.0.0.1" };
  return { env, tunnels, sitePort, proxyPort };
}
