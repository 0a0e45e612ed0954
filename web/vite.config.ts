import { readFileSync } from "node:fs";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin, type ProxyOptions } from "vite";

const server = process.env.REINS_URL ?? "http://127.0.0.1:7346";
// The server refuses a Host or an Origin that is not its own.
const proxy: ProxyOptions = { target: server, changeOrigin: true, headers: { origin: server } };

const licenses = "licenses.txt";

/** Vite lists the page's libraries, but not those of the highlighter's worker. */
function workerLicenses(): Plugin {
  const notice = (file: string) =>
    `\n## ${file.split("/")[0]}\n\n${readFileSync(new URL(`node_modules/${file}`, import.meta.url), "utf8")}`;
  return {
    name: "worker-licenses",
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const list = bundle[licenses];
        if (list?.type !== "asset") return this.error(`the build has no ${licenses}`);
        list.source += ["devlop/license", "highlight.js/LICENSE", "lowlight/license"].map(notice).join("");
      },
    },
  };
}

export default defineConfig({
  plugins: [react(), workerLicenses()],
  server: { host: "127.0.0.1", proxy: { "/v1": proxy, "/login": proxy } },
  build: {
    license: { fileName: licenses },
    // The content security policy allows data: for images alone.
    assetsInlineLimit: 0,
    // The page is one chunk by design, and a test holds its gzipped size.
    chunkSizeWarningLimit: 900,
    modulePreload: { polyfill: false },
  },
});
