// Builds the CLI (dist/), the action for the tests (build/action/) and its committed bundle (action/dist/).
//   --cli        build only the CLI
//   --untracked  leave the committed bundle as it is
//   --check      write nothing; fail when the committed bundle differs from its sources
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { brotliCompress, brotliDecompress, constants } from "node:zlib";
import { build } from "esbuild";
import { buildWeb } from "./build-web.mjs";
import { originOf } from "./origin.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { values: flags } = parseArgs({
  options: { cli: { type: "boolean" }, untracked: { type: "boolean" }, check: { type: "boolean" } },
});

// Bundled CommonJS libraries call `require` for Node's own modules.
const REQUIRE =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';
const HOUR_MS = 3_600_000;

/** Gives `zod/mini` a copy of zod's core to itself. A shared chunk would make `ralph status` load all of zod. */
const smallZod = {
  name: "small-zod",
  setup({ onResolve, onLoad }) {
    const own = (path) => ({ path, namespace: "small-zod", sideEffects: false });
    onResolve({ filter: /^zod\/mini$/ }, () => own("zod/mini/index.js"));
    onResolve({ filter: /^\./, namespace: "small-zod" }, ({ importer, path }) => own(join(dirname(importer), path)));
    onLoad({ filter: /./, namespace: "small-zod" }, async ({ path }) => ({
      contents: await readFile(join(root, "node_modules", path)),
    }));
  },
};

/**
 * Makes every part that is loaded on demand import what `ralph status` needs, so that all of that lands in one chunk.
 * Otherwise it is split over twenty, and Node takes a millisecond to find and link each.
 */
const commonChunk = {
  name: "common-chunk",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) =>
      kind === "dynamic-import" ? { path: relative(root, join(resolveDir, path)), namespace: "on-demand" } : undefined,
    );
    onLoad({ filter: /./, namespace: "on-demand" }, ({ path }) => ({
      contents: `import "./src/cli/status.ts"; export * from "./${path}";`,
      resolveDir: root,
    }));
  },
};

async function bundle(options) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    bundle: true,
    platform: "node",
    target: "node20.18",
    format: "esm",
    banner: { js: REQUIRE },
    // Keeps the output the same when node_modules is a link.
    preserveSymlinks: true,
    write: false,
    ...options,
  });
  return outputFiles;
}

async function isCurrent({ path, contents }) {
  return (await readFile(path).catch(() => undefined))?.equals(contents) ?? false;
}

/** By renaming, so that a program that starts during a build never reads half a file. */
async function write(file, mode) {
  if (await isCurrent(file)) return;
  const draft = `${file.path}.${process.pid}`;
  await mkdir(dirname(file.path), { recursive: true });
  await writeFile(draft, file.contents, { mode });
  await rename(draft, file.path);
}

async function buildCli() {
  const files = await bundle({
    entryPoints: { ralph: "src/cli/main.ts" },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    minifySyntax: true,
    minifyWhitespace: true,
    external: ["probot"],
    define: { GRAMMAR_FOLDER: '"../grammars"' },
    plugins: [smallZod, commonChunk],
  });
  const entry = files.find(({ path }) => path === join(root, "dist/ralph.js"));
  const chunks = files.filter((file) => file !== entry);
  await Promise.all(chunks.map((chunk) => write(chunk, 0o644)));
  const shebang = entry.text.startsWith("#!") ? "" : "#!/usr/bin/env node\n";
  await write({ path: entry.path, contents: Buffer.from(shebang + entry.text) }, 0o755);
  await removeOldChunks(chunks);
}

/** Recent ones stay: a running CLI may still load them. */
async function removeOldChunks(current) {
  const folder = join(root, "dist/chunks");
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    if (current.some((chunk) => chunk.path === path)) continue;
    const written = (await stat(path).catch(() => undefined))?.mtimeMs;
    if (written < Date.now() - HOUR_MS) await rm(path, { force: true });
  }
}

/** One self-contained file, at each of the paths. */
async function buildSingle(entry, paths) {
  const [{ contents }] = await bundle({
    entryPoints: [entry],
    minify: true,
    define: { GRAMMAR_FOLDER: '"./grammars"' },
  });
  for (const path of paths) {
    const file = { path: join(root, path), contents };
    if (!flags.check) await write(file, 0o644);
    else if (!(await isCurrent(file))) throw new Error(`${path} is stale. Run \`npm run build\` and commit it.`);
  }
}

/** The parser and its grammars, compressed. They are compared unpacked, since Brotli's output varies with its version. */
async function buildGrammars(folder) {
  const names = Object.keys(JSON.parse(await readFile(join(root, "src/merge/code/grammars.json"), "utf8")));
  const grammars = names.map((name) => `@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`);
  for (const source of ["web-tree-sitter/web-tree-sitter.wasm", ...grammars]) {
    const path = join(root, folder, `${basename(source)}.br`);
    const wasm = await readFile(join(root, "node_modules", source));
    const held = await readFile(path)
      .then(promisify(brotliDecompress))
      .catch(() => undefined);
    if (held?.equals(wasm)) continue;
    if (flags.check) throw new Error(`${relative(root, path)} is stale. Run \`npm run build\` and commit it.`);
    const contents = await promisify(brotliCompress)(wasm, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } });
    await write({ path, contents }, 0o644);
  }
}

async function buildAction() {
  const folders = [!flags.check && "build/action", !flags.untracked && "action"].filter(Boolean);
  const places = (name) => folders.map((folder) => `${folder}/dist/${name}`);
  await buildSingle("src/action/main.ts", places("index.mjs"));
  await buildSingle("src/cli/session-main.ts", places("tools.mjs"));
  await Promise.all(places("grammars").map(buildGrammars));
  if (flags.check) return;
  await write(
    { path: join(root, "build/action/action.yml"), contents: await readFile(join(root, "action/action.yml")) },
    0o644,
  );
}

async function recordOrigin() {
  const contents = Buffer.from(`${JSON.stringify(await originOf(root, process.env))}\n`);
  await write({ path: join(root, "dist/origin.json"), contents }, 0o644);
}

const jobs = [
  !flags.check && recordOrigin(),
  !flags.check && buildCli(),
  !flags.check && buildWeb(),
  !flags.check && buildGrammars("dist/grammars"),
  !flags.check && buildSingle("src/cli/session-main.ts", ["dist/tools.mjs"]),
  !flags.cli && buildAction(),
];
for (const { reason } of await Promise.allSettled(jobs)) {
  if (!reason) continue;
  // esbuild has printed its own errors.
  if (!reason.errors) console.error(reason.message);
  process.exitCode = 1;
}
