import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { LONGEST_LINE, LONGEST_TAIL } from "../../src/sandbox/output.ts";
import { env, sh, sleeper } from "./scene.ts";

export const patiently = { timeout: 30_000, interval: 20 };

/** What every kind of seat promises. `gateWord` is for a kind whose gates get the agents' variables. */
export function testSeats(open, { gateWord = "gate" } = {}) {
  const openSeat = async () => (await open()).seat("agent", 0);

  test("runs a program in the checkout, with its input, arguments and variables as given", async () => {
    const seat = await openSeat();
    const odd = `it's "$(odd)" \\ \n é`;
    const lines = { stdout: [], stderr: [] };
    const exit = await seat.run({
      command: "sh",
      args: ["-c", 'pwd; cat /dev/stdin; printf %s "$1$ODD" >odd; printf last >/dev/stderr; exit 3', "sh", odd],
      env: { ODD: odd },
      stdin: "one\r\n\ntwo ✓\n",
      onLine: (line, stream) => lines[stream].push(line),
    });
    expect(exit).toMatchObject({ ended: "exited", code: 3 });
    expect(lines).toEqual({ stdout: [seat.workdir, "one", "", "two ✓"], stderr: ["last"] });
    expect(readFileSync(join(seat.checkout, "odd"), "utf8")).toBe(odd + odd);
  });

  test("tells which seat listens on which port, outside its own range", async () => {
    const sandbox = await open();
    const [, seat] = await Promise.all([sandbox.seat("gate", 0), sandbox.seat("agent", 1)]);
    const script = `const listen = (port, then) => require("net").createServer().listen(port, "127.0.0.1", then);
      listen(process.env.PORT, () => listen(0, function () { console.log(String(this.address().port)); }));`;
    const stop = new AbortController();
    let port = 0;
    const onLine = (line) => (port = Number(line));
    const running = seat.run({ command: "node", args: ["-e", script], signal: stop.signal, onLine });
    await vi.waitUntil(() => port, patiently);
    expect(await sandbox.listeners()).toEqual([{ seat: 1, port }]);
    stop.abort();
    await running;
    expect(await sandbox.listeners()).toEqual([]);
  });

  test("a program finds the checkout by the harness's path, and the exchange beside it", async () => {
    const seat = await openSeat();
    const env = { CHECKOUT: seat.checkout, EXCHANGE: seat.exchange };
    expect(await sh(seat, '[ . -ef "$CHECKOUT" ] && [ ../exchange -ef "$EXCHANGE" ]', { env })).toMatchObject({
      code: 0,
    });
  });

  test("a program need not read its input", async () => {
    expect(await sh(await openSeat(), "true", { stdin: "x".repeat(5e6) })).toMatchObject({ code: 0, tail: "" });
  });

  test("tells a missing program from one that exits 127", async () => {
    const seat = await openSeat();
    const missing = await seat.run({ command: "no-such-program", args: [] });
    expect(missing).toMatchObject({ ended: "unstartable", tail: expect.stringContaining("no-such-program") });
    expect(await sh(seat, "exit 127")).toMatchObject({ ended: "exited", code: 127 });
  });

  test("gives each seat its number, ports and temp folder, and gates their own variables", async () => {
    const sandbox = await open({ env: { ...env, WHO: "agent" }, gateEnv: { ...env, WHO: "gate" } });
    const script = 'touch "$TMPDIR/x" && echo $WHO $RALPH_SLOT $PORT $RALPH_PORT_FIRST $RALPH_PORT_LAST $TMPDIR';
    const [agent, gate] = await Promise.all(
      ["agent", "gate"].map(async (role, index) => (await sh(await sandbox.seat(role, index), script)).tail.split(" ")),
    );
    expect([agent.slice(0, 2), gate.slice(0, 2)]).toEqual([
      ["agent", "0"],
      [gateWord, "1"],
    ]);
    expect(agent[2]).toBe(agent[3]);
    expect(+agent[4] < +gate[3] || +gate[4] < +agent[3]).toBe(true);
    expect(agent[5]).not.toBe(gate[5]);
    expect(agent[5].length).toBeLessThan(30);
  });

  test("refresh empties home, temp and exchange, and keeps the checkout and the cache", async () => {
    const seat = await openSeat();
    const each = `for place in "$HOME" "$TMPDIR" "$EXCHANGE" "$PWD" "$XDG_CACHE_HOME"; do`;
    const launch = { env: { EXCHANGE: seat.exchange } };
    await sh(seat, `${each} mkdir -p "$place/left/deep" && chmod 500 "$place/left"; done`, launch);
    await seat.refresh();
    const { tail } = await sh(seat, `${each} ls "$place" | grep -c left; done`, launch);
    expect(tail).toBe("0\n0\n0\n1\n1\n");
  });

  test.each([
    ["exited", "", {}],
    ["timeout", "while echo busy; do sleep 0.05; done", { timeoutMs: 500 }],
    ["idle", "wait", { idleMs: 300 }],
  ])("leaves no process behind when it ends as %s", async (ended, rest, limits) => {
    const { command, detached, count } = sleeper();
    const exit = await sh(await openSeat(), `${command} & (${detached} &); sleep 0.1; ${rest}`, limits);
    expect(exit.ended).toBe(ended);
    expect(await count()).toBe(0);
  });

  test("an abort warns the program, ends its whole tree and spares the other seats", async () => {
    const sandbox = await open();
    const [mine, other] = [sleeper(), sleeper()];
    const stop = new AbortController();
    const neighbour = sh(await sandbox.seat("agent", 1), other.command);
    const script = `trap 'echo warned; exit' INT; (${mine.detached} &); env -i PATH="$PATH" ${mine.detached} & wait`;
    const running = sh(await sandbox.seat("agent", 0), script, { signal: stop.signal, stopSignal: "SIGINT" });
    await vi.waitFor(async () => expect([await mine.count(), await other.count()]).toEqual([2, 1]), patiently);
    stop.abort();
    expect(await running).toMatchObject({ ended: "aborted", code: null, tail: "warned\n" });
    expect([await mine.count(), await other.count()]).toEqual([0, 1]);
    await sandbox.close();
    expect((await neighbour).code).not.toBe(0);
    expect(await other.count()).toBe(0);
  });

  test("kills a program that ignores the warning", async () => {
    const { command, count } = sleeper();
    const stop = new AbortController();
    const launch = { signal: stop.signal, onLine: () => stop.abort() };
    expect((await sh(await openSeat(), `trap '' TERM; echo ready; ${command}`, launch)).ended).toBe("aborted");
    expect(await count()).toBe(0);
  });

  test("starts nothing once aborted", async () => {
    const seat = await openSeat();
    expect((await sh(seat, "touch ran", { signal: AbortSignal.abort() })).ended).toBe("aborted");
    expect(existsSync(join(seat.checkout, "ran"))).toBe(false);
  });

  test("a limit too long for a timer does not fire at once", async () => {
    expect((await sh(await openSeat(), "sleep 0.05", { timeoutMs: 1e12, idleMs: 1e12 })).ended).toBe("exited");
  });

  test("keeps only the start of an endless line and the end of the output", async () => {
    const lengths = [];
    const { tail } = await sh(await openSeat(), "head -c 30000000 /dev/zero; echo; echo end", {
      onLine: (line) => lengths.push(line.length),
    });
    expect(lengths).toEqual([LONGEST_LINE, 3]);
    expect([tail.length, tail.slice(-4)]).toEqual([LONGEST_TAIL, "end\n"]);
  });

  test("the exchange works both ways while a seat's first launch runs", async () => {
    const seat = await openSeat();
    const script = 'cd "$EXCHANGE"; echo asked >request; echo ready; until [ -e answer ]; do sleep 0.02; done';
    const ready = vi.fn();
    const exit = sh(seat, script, { env: { EXCHANGE: seat.exchange }, onLine: ready });
    await vi.waitUntil(() => ready.mock.calls.length > 0, patiently);
    expect(readFileSync(join(seat.exchange, "request"), "utf8")).toBe("asked\n");
    writeFileSync(join(seat.exchange, "answer"), "");
    expect((await exit).code).toBe(0);
  });

  test("both sides can change each other's files", async () => {
    const seat = await openSeat();
    for (const folder of [seat.checkout, seat.exchange]) {
      writeFileSync(join(folder, "ours"), "harness\n", { mode: 0o600 });
      await sh(
        seat,
        'cd "$FOLDER" && umask 077 && chmod +x ours && echo seat >>ours && mkdir -m 1700 sub && cp ours sub/',
        {
          env: { FOLDER: folder },
        },
      );
      writeFileSync(join(folder, "sub/ours"), "again\n", { flag: "a" });
      expect(readFileSync(join(folder, "sub/ours"), "utf8")).toBe("harness\nseat\nagain\n");
      rmSync(join(folder, "sub"), { recursive: true });
    }
  });
}
