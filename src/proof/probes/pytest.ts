/** Registers a plug-in with the outermost session. Under xdist that gets the workers' reports too. */
export const PYTEST = `
def watch_pytest(config):
    class Plugin:
        def __init__(self):
            self.verdicts = {}

        def pytest_sessionstart(self, session):
            self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)

        def tell(self, kind, nodeid, message):
            file, _, name = nodeid.partition("::")
            record(kind, os.path.join(self.root, file), name.split("::") if name else [], message)

        def pytest_collectreport(self, report):
            if report.failed:
                self.tell("fault", report.nodeid, report.longreprtext)

        def pytest_runtest_logreport(self, report):
            if report.failed:
                self.verdicts[report.nodeid] = ("failed", report.longreprtext)
            elif report.when == "call" and report.passed and not hasattr(report, "wasxfail"):
                self.verdicts.setdefault(report.nodeid, ("passed", ""))
            if report.when == "teardown" and report.nodeid in self.verdicts:
                kind, message = self.verdicts.pop(report.nodeid)
                self.tell(kind, report.nodeid, message)

    create = config.PytestPluginManager.__init__

    def init(manager, *args, **named):
        create(manager, *args, **named)
        if running:
            return
        running.append(manager)
        try:
            runner_started()
            manager.register(Plugin(), "ralph")
        except Exception:
            pass

    config.PytestPluginManager.__init__ = init`;
