/** Listens to Mocha's runner, which under `--parallel` tells of its workers' tests too. */
export const MOCHA = `
function watchMocha(main) {
  const loaded = Module.createRequire(main)("mocha");
  const Mocha = loaded.default || loaded;
  const { Runner } = Mocha;
  // Its launcher may start another process, which needs the probe. Loading tests may end this one.
  for (const method of ["loadFiles", "loadFilesAsync"]) {
    const load = Mocha.prototype[method];
    Mocha.prototype[method] = function () {
      runnerStarted();
      return load.apply(this, arguments);
    };
  }
  // Finding no file is an error, before anything is loaded.
  process.on("exit", (code) => code && runnerStarted());
  function take(event, test, error) {
    const kind = event === "pass" ? "passed" : test.type === "test" ? "failed" : "fault";
    record({ kind, file: test.file, name: test.titlePath(), message: error && (error.stack || error.message) });
  }
  const { emit } = Runner.prototype;
  let own;
  Runner.prototype.emit = function (event, test, error) {
    if (!own && event === "start") {
      own = this;
      runnerStarted();
    }
    if (this === own && (event === "pass" || event === "fail")) safely(() => take(event, test, error));
    return emit.apply(this, arguments);
  };
}`;
