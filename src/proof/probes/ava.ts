/** Listens to the status that feeds AVA's reporter. That is loaded long before the first test can end. */
export const AVA = String.raw`
function watchAva(main) {
  withdraw();
  function take({ type, testFile: file, title, knownFailing, err }) {
    const details = err ? (err.formattedDetails || []).map(({ label, formatted }) => label + "\n" + formatted) : [];
    const message = err && [...details, err.stack || err.message].join("\n");
    if (type === "test-passed" && !knownFailing) record({ kind: "passed", file, name: [title] });
    else if (type === "test-failed") record({ kind: "failed", file, name: [title], message });
    else if (err) record({ kind: "fault", file, name: [], message });
  }
  import(require("url").pathToFileURL(main.replace(/(\/node_modules\/ava\/).*/, "$1lib/run-status.js")))
    .then(({ default: { prototype } }) => {
      const { emitStateChange } = prototype;
      prototype.emitStateChange = function (event) {
        safely(() => take(event));
        return emitStateChange.apply(this, arguments);
      };
      runnerStarted();
    })
    .catch(() => {});
}`;
