import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The page comes from loopback, where one large file is no slower than many small ones.
    chunkSizeWarningLimit: 4096,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // Libraries mark their modules "use client", which means nothing in a page with no server components.
    rolldownOptions: { onLog: (level, log, pass) => log.code === "MODULE_LEVEL_DIRECTIVE" || pass(level, log) },
  },
});
