// The words for what a hop carries.

import { AFTER, ERRORS, type Way } from "../model/hops";

export type Tone = "plain" | "good" | "bad" | "aside";

const OUTPUTS = new Map<string | null, { title: string; label: string; tone: Tone }>([
  [null, { title: "Main output", label: "", tone: "plain" }],
  ["true", { title: "Result is true", label: "true", tone: "good" }],
  ["false", { title: "Result is false", label: "false", tone: "aside" }],
  [ERRORS, { title: "Error rows", label: "errors", tone: "bad" }],
  ["on-success", { title: "On success", label: "success", tone: "good" }],
  ["on-failure", { title: "On failure", label: "failure", tone: "bad" }],
  ["always", { title: "Always", label: "always", tone: "plain" }],
]);

export const toneOf = ({ output }: Way): Tone => OUTPUTS.get(output)?.tone ?? "plain";

/** For a menu. */
export function titleOf({ output, input }: Way): string {
  if (input === AFTER) return "No rows: start after it has finished";
  const title = OUTPUTS.get(output)?.title ?? `Output ${output}`;
  return input === null ? title : `${title} → ${input}`;
}

/** For the hop itself. It is empty for a plain one. */
export function labelOf({ output, input }: Way, isDistributed = false): string {
  const leaving = OUTPUTS.get(output)?.label ?? output;
  const parts = input === AFTER ? [input] : [leaving, input];
  return parts.filter(Boolean).join(" → ") || (isDistributed ? "distributed" : "");
}

/** Such as "read to rejects (errors)". */
export const spoken = (from = "", to = "", label: string): string => `${from} to ${to}${label && ` (${label})`}`;
