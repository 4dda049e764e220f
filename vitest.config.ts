import { defineConfig } from "vitest/config";

const needsTools = "test/**/*.tools.test.ts";

// Real CLIs and servers can miss a deadline on a shared machine. Elsewhere a flaky test fails, so that it is mended.
const retry = process.env.CI ? 1 : 0;

export default defineConfig({
  test: {
    // Most tests wait on child processes, so more workers than cores pays.
    maxWorkers: 4,
    projects: [
      {
        test: {
          name: "core",
          include: ["test/**/*.test.ts"],
          exclude: [needsTools],
          testTimeout: 60_000,
          retry,
          // Loading the App and the local GitHub anew for each file would cost more than most files' tests.
          isolate: false,
        },
      },
      { test: { name: "tools", include: [needsTools], testTimeout: 240_000, hookTimeout: 120_000, retry } },
    ],
  },
});
