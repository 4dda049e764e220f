import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("an agent has the package manager that Ralph supplies to setup and the gates", async () => {
  const p = project({
    files: { "package.json": '{"packageManager":"pnpm@9.0.0","scripts":{"test":"node --test"}}', "pnpm-lock.yaml": "" },
    config: { gates: undefined },
    agent: 'pnpm --version > "$NOTES/version"; write',
  });
  const bin = join(p.env.HOME, "bin");
  const programs = {
    pnpm: "#!/bin/sh\nexit 127\n",
    corepack: `#!/bin/sh\nprintf '#!/bin/sh\\necho 9.0.0\\n' > "$3/$4"; chmod +x "$3/$4"\n`,
  };
  p.write(programs, bin);
  for (const name of Object.keys(programs)) chmodSync(join(bin, name), 0o755);
  p.env.PATH = `${bin}:${p.env.PATH}`;
  await p.run();
  expect(p.note("version")).toBe("9.0.0\n");
});
