import type { Command } from "../state/commands";

export const runCommands = {} satisfies Record<string, Command>;
