import { FileCode } from "lucide-react";
import type { Command } from "../state/commands";
import { activeTab } from "../state/tabs";
import { showText } from "./showText";

export const documentCommands = {
  showText: {
    title: "Show as TOML",
    icon: FileCode,
    enabled: () => activeTab() !== undefined,
    run: showText,
  },
} satisfies Record<string, Command>;
