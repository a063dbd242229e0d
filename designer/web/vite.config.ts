import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The page comes from loopback, where one large file is no slower than many small ones.
    chunkSizeWarningLimit: 4096,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
  },
});
