import { Play, SlidersHorizontal, Square } from "lucide-react";
import type { Command } from "../state/commands";
import { activeTab } from "../state/tabs";
import { startRun, stopRun } from "./starting";
import { isRunning } from "./store";

const canRun = (): boolean => activeTab() !== undefined && !isRunning();

export const runCommands = {
  run: {
    title: "Run",
    icon: Play,
    keys: ["F9", "Mod+Enter"],
    whileTyping: true,
    enabled: canRun,
    run: () => startRun(false),
  },
  runWithOptions: {
    title: "Run with options",
    icon: SlidersHorizontal,
    keys: ["Shift+F9"],
    whileTyping: true,
    enabled: canRun,
    run: () => startRun(true),
  },
  stop: { title: "Stop the run", icon: Square, enabled: () => isRunning(), run: stopRun },
} satisfies Record<string, Command>;
