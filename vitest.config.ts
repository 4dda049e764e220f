import { defineConfig } from "vitest/config";

const needsTools = "test/**/*.tools.test.ts";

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
          // Loading the App and the local GitHub anew for each file would cost more than most files' tests.
          isolate: false,
        },
      },
      { test: { name: "tools", include: [needsTools], testTimeout: 240_000, hookTimeout: 120_000 } },
    ],
  },
});
