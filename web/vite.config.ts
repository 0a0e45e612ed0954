import react from "@vitejs/plugin-react";
import { defineConfig, type ProxyOptions } from "vite";

const server = process.env.REINS_URL ?? "http://127.0.0.1:7346";
// The server refuses a Host or an Origin that is not its own.
const proxy: ProxyOptions = { target: server, changeOrigin: true, headers: { origin: server } };

export default defineConfig({
  plugins: [react()],
  server: { host: "127.0.0.1", proxy: { "/v1": proxy, "/login": proxy } },
  build: {
    license: { fileName: "licenses.txt" },
    // The content security policy allows data: for images alone.
    assetsInlineLimit: 0,
    // The page is one chunk by design, and a test holds its gzipped size.
    chunkSizeWarningLimit: 900,
    modulePreload: { polyfill: false },
  },
});
