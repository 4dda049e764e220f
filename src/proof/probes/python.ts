import { LONGEST_MESSAGE } from "../runners/runner.ts";
import { PYTEST } from "./pytest.ts";
import { UNITTEST } from "./unittest.ts";

/**
 * The `sitecustomize` of every Python process that a command starts, which does as the Node probe does. A plug-in
 * named in PYTEST_PLUGINS would fail any command that sets its own PYTHONPATH.
 */
export const PYTHON_PROBE = String.raw`import os, sys

HERE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
running = []


def record(kind, file=None, name=(), message=""):
    import json
    # A traceback ends in what matters.
    entry = {"kind": kind, "file": file and str(file), "name": list(name), "message": message[-${LONGEST_MESSAGE}:]}
    try:
        write(entries[0], (json.dumps(entry) + "\n").encode())
    except Exception:
        pass


# Held from the start, since tests replace the file system's functions.
write, entries = os.write, []


def runner_started():
    import re
    if not entries:
        entries.append(os.open(os.path.join(HERE, "entries"), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644))
    record("started")
    for name in ("PATH", "PYTHONPATH", "NODE_OPTIONS"):
        value = os.environ.pop(name, "")
        if name == "NODE_OPTIONS":
            value = re.sub(r' ?--require[ =]("[^"]*"|\S+)', lambda it: "" if HERE in it.group() else it.group(), value)
        else:
            value = ":".join(each for each in value.split(":") if not each.startswith(HERE))
        if value:
            os.environ[name] = value


def outermost(owner, method, prepare=lambda *_: None):
    """Runners that the tests themselves start are left alone."""
    original = getattr(owner, method)

    def wrapped(*args, **named):
        if running:
            return original(*args, **named)
        running.append(owner)
        try:
            runner_started()
            prepare(*args)
        except Exception:
            pass
        try:
            return original(*args, **named)
        finally:
            running.pop()

    setattr(owner, method, wrapped)

${PYTEST}

${UNITTEST}


class Imports:
    watchers = {"_pytest.config": watch_pytest, "unittest.main": watch_unittest}

    def find_spec(self, name, path=None, target=None):
        watch = self.watchers.pop(name, None)
        if not watch:
            return None
        from importlib.machinery import PathFinder
        spec = PathFinder.find_spec(name, path)
        if spec and hasattr(spec.loader, "get_source") and hasattr(spec.loader, "path"):
            execute = spec.loader.exec_module

            def exec_module(module):
                execute(module)
                try:
                    watch(module)
                except Exception:
                    pass

            spec.loader.exec_module = exec_module
            return spec


if sys.version_info >= (3, 6):
    sys.meta_path.insert(0, Imports())
sys.path[:] = [each for each in sys.path if not each.startswith(HERE)]
shims = os.path.join(HERE, "bin")
if os.environ.get("PATH") and not os.environ["PATH"].startswith(shims):
    os.environ["PATH"] = shims + ":" + os.environ["PATH"]

# The system's or the project's own, which this one hides.
own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = own
`;
