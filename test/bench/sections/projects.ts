import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { startWorld } from "../../support/world.ts";
import { seconds, table, targets } from "../figures.ts";
import { RALPH } from "../local.ts";
import { PROJECT, Scratch } from "../scratch.ts";

const STORIES = [1, 2, 3, 4, 5, 6, 7, 8];
/** What `defaultSlots` makes of the 8 GB of a private repository's runner. */
const RUNNER_SLOTS = 4;
const PATIENCE = { timeout: 300_000 };

type Files = Record<string, string>;

interface Project {
  storySeconds: number;
  /** With its dependencies, at exact versions. Its gates are detected. */
  files: Files;
  /** Gets those once, into the folder that it runs in, and leaves these lockfiles. */
  stock?: { command: string; locks: string[] };
  /** Installs them from that folder. */
  setup: (stock: string) => string;
  /** What story number `$N` writes, and a command that fails in a checkout that is not set up. */
  story: Files;
  isSetUp: string;
}

const vite: Project = {
  storySeconds: 30,
  files: {
    ".gitignore": "node_modules\ndist\n",
    "package.json": JSON.stringify({
      name: "shop",
      type: "module",
      scripts: { build: "npm run typecheck && vite build", typecheck: "tsc" },
      dependencies: { react: "19.3.1", "react-dom": "19.3.1" },
      devDependencies: {
        "@eslint/js": "10.0.1",
        "@types/react": "19.3.4",
        "@types/react-dom": "19.3.0",
        "@vitejs/plugin-react": "6.4.0",
        eslint: "10.17.0",
        "eslint-plugin-react-hooks": "7.1.1",
        typescript: "5.9.3",
        "typescript-eslint": "8.79.0",
        vite: "8.4.6",
      },
    }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: {
        ...{ target: "ES2022", module: "ESNext", moduleResolution: "bundler", jsx: "react-jsx" },
        ...{ types: ["vite/client"], strict: true, skipLibCheck: true, noEmit: true },
      },
      include: ["src"],
    }),
    "vite.config.js": 'import react from "@vitejs/plugin-react";\nexport default { plugins: [react()] };\n',
    "index.html": '<div id="root"></div><script type="module" src="/src/main.tsx"></script>\n',
    "src/main.tsx": `import type { FC } from "react";
import { createRoot } from "react-dom/client";
const pages = Object.values(import.meta.glob<FC>("./page*.tsx", { eager: true, import: "default" }));
createRoot(document.getElementById("root")!).render(pages.map((Page, key) => <Page key={key} />));
`,
  },
  stock: {
    command:
      "npm install --cache cache --no-omit-lockfile-registry-resolved --no-audit --no-fund && rm -r node_modules",
    locks: ["package-lock.json"],
  },
  setup: (stock) => `npm ci --offline --cache '${stock}/cache' --logs-max 0 --no-audit --no-fund`,
  story: {
    "src/page$N.tsx": `import { useState } from "react";
export default function Page() {
  const [count, setCount] = useState($N);
  return <button onClick={() => setCount(count + 1)}>{count}</button>;
}`,
  },
  isSetUp: "test -x node_modules/.bin/vite",
};

const python: Project = {
  storySeconds: 15,
  files: {
    ".gitignore": ".venv\n*.egg-info\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "src/shop/__init__.py": "",
    "tests/test_shop.py": "def test_imports():\n    import shop\n",
  },
  setup: () =>
    "python3 -m venv --system-site-packages .venv && .venv/bin/pip install --no-index --no-build-isolation -e .",
  story: {
    "src/shop/price$N.py": "def price(count):\n    return count * $N",
    "tests/test_price$N.py": "from shop.price$N import price\n\ndef test_price():\n    assert price(1) == $N",
  },
  isSetUp: `test "$(.venv/bin/python -c 'import shop; print(shop.__path__[0])')" -ef src/shop`,
};

const GO_TEST = `package shop

import "testing"

func TestPrice$N(t *testing.T) {
	if Price$N(1) != $N*100 {
		t.Fail()
	}
}`;
const GO_CODE =
  'package shop\n\nimport "example.com/money"\n\nfunc Price$N(count int) int { return money.Cents(count * $N) }';
/** Publishes the project's dependency in a folder that Go takes for a module proxy. */
const PUBLISH_MONEY = `set -e
source=example.com/money@v1.0.0 versions=proxy/example.com/money/@v
mkdir -p $source $versions
echo 'module example.com/money' | tee $source/go.mod > $versions/v1.0.0.mod
printf 'package money\\nfunc Cents(dollars int) int { return dollars * 100 }\\n' > $source/money.go
echo '{"Version":"v1.0.0"}' > $versions/v1.0.0.info
python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]' $versions/v1.0.0.zip $source/*
rm -r example.com
GOPROXY="file://$PWD/proxy" GOSUMDB=off GOMODCACHE="$PWD/.cache" GOFLAGS=-modcacherw go mod tidy`;

const go: Project = {
  storySeconds: 15,
  files: {
    "go.mod": "module shop\n\ngo 1.26\n\nrequire example.com/money v1.0.0\n",
    "price0.go": GO_CODE.replaceAll("$N", "0"),
    "price0_test.go": GO_TEST.replaceAll("$N", "0"),
  },
  stock: { command: PUBLISH_MONEY, locks: ["go.sum"] },
  setup: (stock) => `GOPROXY='file://${stock}/proxy' go mod download`,
  story: { "price$N.go": GO_CODE, "price$N-cents_test.go": GO_TEST },
  isSetUp: "GOPROXY=off go list -deps -test > /dev/null",
};

export const PROJECTS: Record<string, Project> = { vite, python, go };

function tool(path: string): string {
  return join(realpathSync(join(PROJECT, ".tools")), path);
}

/** Gives the folder. Seats see it, as they see whatever holds a `bin` on their PATH. */
function stocked(name: string, { files, stock }: Project): string {
  const folder = tool(`bench-${name}`);
  const [record, pins] = [join(folder, "pins"), JSON.stringify([files, stock])];
  if (existsSync(record) && readFileSync(record, "utf8") === pins) return folder;
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of Object.entries({ ...files, "bin/.keep": "" })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const env = { ...process.env, PATH: `${tool("runners/bin")}:${process.env.PATH}` };
  execFileSync("sh", ["-c", `${stock?.command ?? ":"} && chmod -R a+rX .`], { cwd: folder, env, stdio: "pipe" });
  writeFileSync(record, pins);
  return folder;
}

interface Venue {
  files: Files;
  config: object;
  path: string[];
}

/** Runs the plan, and gives the paths on the verified branch. It calls `begin` when the clock starts. */
type Way = (venue: Venue, begin: () => void) => Promise<{ endedAt: number; paths: string[] }>;

const throughCli: Way = ({ files, config, path }, begin) =>
  Scratch.with({ ...files, ".github/ralph.yml": stringify(config) }, async (scratch) => {
    scratch.env.PATH = [...path, scratch.env.PATH].join(":");
    begin();
    const { stdout } = await scratch.must(process.execPath, [RALPH, "run", "prd.json", "--json"]);
    const endedAt = performance.now();
    return {
      endedAt,
      paths: (await scratch.git("ls-tree", "-r", "--name-only", JSON.parse(stdout).branch)).split("\n"),
    };
  });

const throughAction: Way = async ({ files, config, path }, begin) => {
  const world = await startWorld({ files, config: { ...config, sync: undefined }, machine: { path } });
  try {
    begin();
    world.labelled("Shop", "prd.json");
    const { head } = await world.readyPull(PATIENCE);
    const endedAt = performance.now();
    await world.github.settled(PATIENCE);
    return { endedAt, paths: world.repo.paths(head) };
  } finally {
    await world.close();
  }
};

/** Setup and the agents tell a server of the benchmark's what they do, since a confined seat can write nowhere else. */
async function measure(name: string, way: Way, parallel: number) {
  const project = PROJECTS[name];
  const stock = stocked(name, project);
  const marks: Record<string, number[]> = { "/install": [], "/installed": [], "/start": [], "/end": [] };
  const server = createServer(({ url }, response) => response.end(void marks[url]?.push(performance.now())));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const mark = (what: string) => `curl -fsS --noproxy '*' http://${host}/${what}`;
  const writes = Object.entries(project.story).map(([path, text]) => `cat > "${path}" <<END\n${text}\nEND`);
  const agent = [mark("start"), project.isSetUp, `sleep ${project.storySeconds}`, "N=${RALPH_STORY#US-}", ...writes];
  const userStories = STORIES.map((n) => ({ id: `US-${n}`, title: `Part ${n}`, passes: false, dependsOn: [] }));
  const locks = project.stock?.locks.map((path) => [path, readFileSync(join(stock, path), "utf8")]) ?? [];
  const venue = {
    files: {
      ...project.files,
      ...Object.fromEntries(locks),
      "agent.sh": [...agent, mark("end")].join("\n"),
      "prd.json": JSON.stringify({ name: "Shop", userStories }),
    },
    config: {
      agent: { command: "sh -e agent.sh" },
      setup: [mark("install"), project.setup(stock), mark("installed")].join(" && "),
      ...{ parallel, isolation: true, review: false, network: [host] },
    },
    path: [join(stock, "bin"), tool("runners/bin")],
  };
  let begunAt = 0;
  const { endedAt, paths } = await way(venue, () => (begunAt = performance.now())).finally(() => server.close());
  const owed = STORIES.flatMap((n) => Object.keys(project.story).map((path) => path.replace("$N", `${n}`)));
  if (!owed.every((path) => paths.includes(path)) || marks["/start"].length !== STORIES.length)
    throw new Error(`The ${name} project was not built in one session a story.`);
  return {
    installs: marks["/install"].length,
    installMs: marks["/installed"][0] - marks["/install"][0],
    firstMs: marks["/start"][0] - begunAt,
    lastMs: endedAt - marks["/end"].at(-1),
    ms: endedAt - begunAt,
  };
}

export async function projects(only?: string): Promise<string> {
  const measures = [];
  const rows = [];
  for (const name of only && only in PROJECTS ? [only] : Object.keys(PROJECTS)) {
    for (const [label, way, slots] of [
      ["`ralph run`", throughCli, STORIES.length],
      ["The action", throughAction, RUNNER_SLOTS],
    ] as const) {
      const { installs, installMs, firstMs, lastMs, ms } = await measure(name, way, slots);
      const agentsMs = Math.ceil(STORIES.length / slots) * PROJECTS[name].storySeconds * 1000;
      rows.push([name, label, slots, installs, ...[installMs, firstMs, agentsMs, lastMs, ms].map(seconds)]);
      if (name !== "vite" || way !== throughCli) continue;
      measures.push({ name: `Vite at ${slots} slots: whole run`, value: ms, show: seconds, atMost: 50_000 });
      measures.push({ name: `Vite at ${slots} slots: installs`, value: installs, show: String, atMost: 2 });
    }
  }
  const heads = ["Project", "Through", "Slots", "Installs", "First install", "First agent at", "Agents alone"];
  const all = table([...heads, "After the last agent", "Whole run"], rows);
  return measures.length > 0 ? `${targets(measures)}\n\n${all}` : all;
}
