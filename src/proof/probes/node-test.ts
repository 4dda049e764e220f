/**
 * Listens to the stream that feeds node:test's reporters. One more reporter cannot be handed in: Node refuses to start
 * unless each has a destination, and the project's own seldom has.
 */
export const NODE_TEST = String.raw`
function watchNodeTest() {
  const { prototype } = require("stream").Readable;
  const { push } = prototype;
  const suites = [];
  const errorOutput = new Map();
  let own;

  function take({ type, data }) {
    const file = data.file && (data.file.startsWith("file:") ? require("url").fileURLToPath(data.file) : data.file);
    if (type === "test:start") suites[data.nesting] = data.name;
    if (type === "test:stderr") {
      const line = data.message.replace(/\n?$/, "\n");
      errorOutput.set(path.resolve(file), ((errorOutput.get(path.resolve(file)) || "") + line).slice(-2500));
    }
    if ((type !== "test:pass" && type !== "test:fail") || data.skip !== undefined || data.todo !== undefined) return;
    const name = [...suites.slice(0, data.nesting), data.name];
    const { error, type: sort } = data.details;
    const cause = error && error.failureType !== "subtestsFailed" && (error.cause || error);
    const message = cause ? (typeof cause === "string" ? cause : cause.stack || cause.message || String(cause)) : undefined;
    // A file that has no test, or that crashes, is reported as a test.
    if (data.nesting === 0 && path.resolve(data.name) === file) {
      if (error) record({ kind: "fault", file, name: [], message: errorOutput.get(file) || message });
    } else if (sort !== "suite") record({ kind: error ? "failed" : "passed", file, name, message });
    else if (cause) record({ kind: "fault", file, name, message });
  }

  prototype.push = function (event) {
    if (!own && event && typeof event.type === "string" && this.constructor.name === "TestsStream") {
      own = this;
      runnerStarted();
    }
    if (this === own && event) safely(() => take(event));
    return push.apply(this, arguments);
  };
}`;
