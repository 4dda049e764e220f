/** Listens to the result of the outermost TextTestRunner, which Django's runner uses too. */
export const UNITTEST = `
def watch_unittest(main):
    from unittest.runner import TextTestRunner

    def listen(runner):
        make = runner._makeResult

        def make_result():
            result = make()
            for method in ("addSuccess", "addFailure", "addError", "addUnexpectedSuccess", "addSubTest"):
                setattr(result, method, telling(result, method, getattr(result, method)))
            return result

        runner._makeResult = make_result

    def telling(result, method, original):
        def add(test, *rest):
            original(test, *rest)
            try:
                error = rest[-1] if rest else None
                if method == "addSubTest" and not error:
                    return
                message = result._exc_info_to_string(error, test) if error else ""
                sort = type(test)
                if sort.__name__ in ("_FailedTest", "_ErrorHolder"):
                    return record("fault", None, [str(test)], message)
                file = os.path.abspath(sys.modules[sort.__module__].__file__)
                kind = "passed" if method == "addSuccess" else "failed"
                if sort.__module__ == "doctest":
                    return record(kind, os.path.abspath(test._dt_test.filename), [test.id()], message)
                record(kind, file, [sort.__name__, test._testMethodName], message)
            except Exception:
                pass

        return add

    outermost(TextTestRunner, "run", lambda runner, *_: listen(runner))
    # Loading comes before running, and may end the process.
    outermost(main.TestProgram, "parseArgs")`;
