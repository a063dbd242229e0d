import { Database, DatabaseZap } from "lucide-react";
import type { Command } from "../state/commands";
import { activeTab } from "../state/tabs";
import { editConnection } from "./editConnection";
import { showSql } from "./showSql";

export const databaseCommands = {
  showSql: {
    title: "Show SQL for the tables",
    icon: Database,
    enabled: (): boolean => activeTab()?.document.drawing.kind === "transformation",
    run: (): Promise<void> => showSql(),
  },
  newConnection: {
    title: "New connection",
    icon: DatabaseZap,
    enabled: (): boolean => activeTab() !== undefined,
    run: (): Promise<unknown> => editConnection(),
  },
} satisfies Record<string, Command>;
