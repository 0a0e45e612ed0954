import { defineConfig } from "@playwright/test";
import { given } from "./rig/server.ts";

// The limits are generous: they are there to name what hangs, not to time it.
export default defineConfig({
  outputDir: "results",
  reporter: "list",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  use: {
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: given("CHROMIUM"), args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    { name: "test", testMatch: "*.spec.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
});
