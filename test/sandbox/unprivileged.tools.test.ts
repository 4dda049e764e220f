// A runner's job is not root. Here an account that does not exist plays it, in a mount namespace of its own.
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { execute } from "../../src/sandbox/trusted.ts";
import { scratch } from "./scene.ts";

const SUDO = {
  // Stands in for a passwordless sudo, and exists only in that namespace.
  passwordless: `
    install -m 4750 -g 54321 /usr/bin/setpriv /usr/local/sbin/become
    printf '#!/bin/sh\\nshift\\nexec /usr/local/sbin/become --reuid 0 --regid 0 --clear-groups "$@"\\n' >sudo`,
  refusing: `printf '#!/bin/sh\\necho "sudo: a password is required" >&2\\nexit 1\\n' >sudo`,
};

async function asRunner(sudo: string, command: string) {
  const script = `
    set -e
    mount -t tmpfs -o mode=755 sudo /usr/local/sbin
    (cd /usr/local/sbin; ${sudo}; chmod 755 sudo)
    mount -t tmpfs -o mode=755,uid=54321 home "$1"
    mkdir "$1/project"
    mount --bind . "$1/project"
    cd "$1/project"
    exec setpriv --reuid 54321 --regid 54321 --groups 54322 env HOME="$1" \\
      PATH="$PWD/.tools/bin:$PWD/node_modules/.bin:/usr/local/sbin:/usr/bin:/bin" ${command}`;
  const home = scratch();
  chmodSync(home, 0o755);
  const { code, stdout, stderr } = await execute("unshare", ["--mount", "sh", "-c", script, "sh", home], {
    env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", NO_COLOR: "1" },
  });
  return { code, output: stdout + stderr };
}

describe.runIf(process.getuid() === 0)("a harness that is not root", () => {
  test.each([
    ["isolates its seats", "isolated"],
    ["filters its seats' network", "network"],
  ])("%s through sudo", async (_, file) => {
    const vitest = `vitest run --configLoader native --no-cache test/sandbox/${file}.tools.test.ts`;
    const { code, output } = await asRunner(SUDO.passwordless, vitest);
    expect(code, output).toBe(0);
    expect(output).toMatch(/Tests +(\d+) passed \(\1\)/);
  });

  test.each([
    ["local seats", "test/sandbox/local.tools.test.ts"],
    ["a local run of Claude Code", "test/cli/confined.tools.test.ts -t 'claude|Claude'"],
  ])("confines %s without it", async (_, files) => {
    const { code, output } = await asRunner(SUDO.refusing, `vitest run --configLoader native --no-cache ${files}`);
    expect(code, output).toBe(0);
    expect(output).toMatch(/Tests +\d+ passed/);
  });

  test("shares one setup among seats of every kind", async () => {
    const vitest = "vitest run --configLoader native --no-cache test/worker/setup.tools.test.ts -t 'serves every seat'";
    const { code, output } = await asRunner(SUDO.passwordless, vitest);
    expect(code, output).toBe(0);
    expect(output).toMatch(/Tests +3 passed/);
  });

  test("fails closed without it", async () => {
    const program = `
      const { openIsolatedSandbox } = await import("./src/sandbox/isolated.ts");
      const options = { root: process.env.HOME + "/seats", env: {}, gateEnv: {}, readable: [], hidden: [] };
      console.log((await openIsolatedSandbox(options)).error);`;
    const { output } = await asRunner(SUDO.refusing, `node --input-type=module -e '${program}'`);
    expect(output).toMatch(/nothing was run: sudo: a password is required\n.*passwordless sudo/);
  });
});
