/**
 * A test script without a framework has run nothing if a module that it loads ends the process. A product's own
 * launcher does the same on purpose, so only scripts that are named as checks count, and not what they start.
 */
export const PLAIN_SCRIPT = String.raw`
function watchPlainScript(main, isEval) {
  const inProject = path.relative(fs.readFileSync(path.join(__dirname, "root"), "utf8"), main);
  const isCheck =
    /(^|[/._-])(tests?|specs?|checks?|verify|e2e|smoke)[/._-]/.test(inProject) &&
    !/(^|\/)(\.\.|node_modules|bin)\//.test(inProject);
  if (!(isEval || (main && isCheck)) || env.RALPH_IN_CHECK) return;
  env.RALPH_IN_CHECK = "1";
  process.on("exit", (code) =>
    safely(() => {
      const { prepareStackTrace, stackTraceLimit } = Error;
      Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 200 });
      const frames = new Error().stack;
      Object.assign(Error, { prepareStackTrace, stackTraceLimit });
      const files = frames.map((frame) => frame.getFileName() || "");
      const loader = frames.findIndex(
        (frame, at) => files[at].startsWith("node:internal/modules/") && /(^|\.)(_compile|run|runSync)$/.test(frame.getFunctionName()),
      );
      const top = files.slice(0, Math.max(loader, 0)).filter(Boolean).pop() || "";
      const loading = top.startsWith("file:") ? require("url").fileURLToPath(top) : top;
      const isOther = path.isAbsolute(loading) && loading !== main && !/\[eval\d*\]$/.test(loading);
      if (code === 0 && isOther) record({ kind: "started" });
    }),
  );
}`;
