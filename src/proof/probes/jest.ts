/** Jest adds each file's result to its total by one function, in every version and under every wrapper. */
export const JEST = `
function watchJest() {
  function take({ testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError) record({ kind: "fault", file, name: [], message: failureMessage || testExecError.message });
    for (const { status, ancestorTitles, title, failureMessages, failing } of testResults) {
      if ((status === "passed" && !failing) || status === "failed")
        record({ kind: status, file, name: [...ancestorTitles, title], message: failureMessages.join("\\n") });
    }
  }
  function listen() {
    runnerStarted();
    const load = Module._load;
    Module._load = function (request) {
      const loaded = load.apply(this, arguments);
      if (request !== "@jest/test-result") return loaded;
      function addResult(total, result) {
        safely(() => take(result));
        return loaded.addResult(total, result);
      }
      return Object.create(loaded, { addResult: { value: addResult } });
    };
  }
  const resolve = Module._resolveFilename;
  let isListening = false;
  Module._resolveFilename = function (request) {
    if (request === "@jest/core" && !isListening) {
      isListening = true;
      listen();
    }
    return resolve.apply(this, arguments);
  };
}`;
