import type { Problem } from "../api/types";

export interface NodeRun {
  state: "running" | "done" | "failed";
  rows?: number;
  rejected?: number;
  problem?: Problem;
}

const NONE: Problem[] = [];
export const useNodeRun: (id: string) => NodeRun | undefined = () => undefined;
export const useRunProblems = (): Problem[] => NONE;
