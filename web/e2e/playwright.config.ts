import { defineConfig } from "@playwright/test";
import { given } from "./rig/server.ts";

const unwanted = [
  // The address bar is web pages too, which cost each test a second.
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton", "InitialWebUI"],
  ...["PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"],
  // This list replaces Playwright's, of which these matter here.
  ...["DestroyProfileOnBrowserClose", "PaintHolding", "OptimizationHints", "NetworkTimeServiceQuerying"],
];

// The limits are generous: they are there to name what hangs, not to time it.
export default defineConfig({
  outputDir: "results",
  reporter: "list",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: given("CHROMIUM"), args: ["--disable-gpu", `--disable-features=${unwanted}`] },
  },
  projects: [
    { name: "test", testMatch: "*.spec.ts" },
    { name: "cluster", testMatch: "*.cluster.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
});
