// A log as rows of one line each.

import type { LogLevel, LogLine } from "../api/types";
import { counted } from "../ui/counts";
import { timeOfDay } from "./figures";

/** The most important first. */
export const LEVELS: readonly LogLevel[] = ["error", "warning", "info", "detail", "debug"];

export interface LogRow {
  /** Undefined where lines were left out. */
  line?: LogLine;
  /** It is the first of its message. */
  leads: boolean;
  text: string;
}

/** The messages up to `level` that hold `text`, in any case. */
export function logRows(log: LogLine[], level: LogLevel, text: string): LogRow[] {
  const [rows, most, sought] = [[] as LogRow[], LEVELS.indexOf(level), text.toLowerCase()];
  let next = 1;
  for (const line of log) {
    if (line.number > next) rows.push({ leads: true, text: `… ${counted(line.number - next, "line")} left out` });
    next = line.number + 1;
    if (LEVELS.indexOf(line.level) > most) continue;
    if (sought && !`${line.source}: ${line.message}`.toLowerCase().includes(sought)) continue;
    line.message.split("\n").forEach((part, index) => rows.push({ line, leads: index === 0, text: part }));
  }
  return rows;
}

export function asText(rows: LogRow[]): string {
  const start = ({ time, level, source }: LogLine): string => `${timeOfDay(time)} ${level} ${source}: `;
  return rows.map(({ line, leads, text }) => `${line && leads ? start(line) : ""}${text}\n`).join("");
}
