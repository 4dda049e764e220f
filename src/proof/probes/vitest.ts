/**
 * Reads Vitest's own state as it exits. A reporter on the command line would replace the project's, and no version
 * exports a way to the instance, so its class is made to announce it.
 */
export const VITEST = String.raw`
function watchVitest() {
  withdraw();
  const instances = [];
  globalThis[Symbol.for("ralph.vitest")] = (instance) => {
    instances.push(instance);
    runnerStarted();
  };
  async function load(url, context, next) {
    const loaded = await next(url, context);
    if (!url.includes("/vitest/dist/") || loaded.format !== "module") return loaded;
    const announce = '$& #announced = globalThis[Symbol.for("ralph.vitest")]?.(this);';
    return { ...loaded, source: Buffer.from(loaded.source).toString().replace(/^class Vitest \{/m, announce) };
  }
  Module.register("data:text/javascript," + encodeURIComponent("export " + load));

  function explain(errors) {
    const where = ({ stack }) => String(stack || "").split("\n").filter((line) => /^\s+at /.test(line)).slice(0, 5);
    return errors.flatMap((error) => [error.name + ": " + error.message, error.diff || [], where(error)].flat()).join("\n");
  }
  function visit(task, file, name) {
    const { state, errors = [] } = task.result || {};
    if (task.tasks) {
      if (errors.length > 0) record({ kind: "fault", file, name, message: explain(errors) });
      for (const inner of task.tasks) visit(inner, file, [...name, inner.name]);
    } else if (state === "pass" && !task.fails) record({ kind: "passed", file, name });
    else if (state === "fail") record({ kind: "failed", file, name, message: explain(errors) });
  }
  process.on("exit", () =>
    safely(() => {
      for (const { state } of instances) {
        for (const file of state.getFiles()) visit(file, file.filepath, []);
        for (const error of state.getUnhandledErrors()) record({ kind: "fault", name: [], message: explain([error]) });
      }
    }),
  );
}`;
