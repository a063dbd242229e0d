import {
  Binary,
  Calendar,
  Clock,
  DecimalsArrowRight,
  Hash,
  Sigma,
  ToggleLeft,
  Type,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";

const TYPES = new Map<string, { title: string; icon: LucideIcon; color: string; numeric?: true }>([
  ["string", { title: "String", icon: Type, color: "slate" }],
  ["integer", { title: "Integer", icon: Hash, color: "blue", numeric: true }],
  ["number", { title: "Number", icon: DecimalsArrowRight, color: "blue", numeric: true }],
  ["big-number", { title: "BigNumber", icon: Sigma, color: "blue", numeric: true }],
  ["boolean", { title: "Boolean", icon: ToggleLeft, color: "teal" }],
  ["date", { title: "Date", icon: Calendar, color: "violet" }],
  ["timestamp", { title: "Timestamp", icon: Clock, color: "violet" }],
  ["binary", { title: "Binary", icon: Binary, color: "orange" }],
]);

/** A type as messages name it. */
export const typeTitle = (type: string): string => TYPES.get(type)?.title ?? type;

export const isNumeric = (type: string): boolean => TYPES.get(type)?.numeric ?? false;

/** The icon of a field's type, which is spelt as in TOML. */
export function TypeMark({ type }: { type: string }): ReactNode {
  const { icon: Icon = Type, color = "slate" } = TYPES.get(type) ?? {};
  return <Icon aria-hidden style={{ width: 13, height: 13, color: `var(--${color})` }} />;
}
