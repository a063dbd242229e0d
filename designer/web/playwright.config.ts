import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

// The headless shell is Chromium without its own window, which starts in a fraction of the time.
const search = "command -v chromium-headless-shell || command -v chromium";
const chromium = process.env.CHROMIUM ?? execFileSync("sh", ["-c", search]).toString().trim();

export default defineConfig({
  testDir: "e2e",
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 15_000 },
  use: {
    actionTimeout: 15_000,
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
