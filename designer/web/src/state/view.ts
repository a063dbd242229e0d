// Which parts of the window are shown, and requests from one part to another.

import { create } from "zustand";
import { select } from "./tabs";

export type ResultsPanel = "preview" | "problems" | "metrics" | "log" | "graph" | "phases" | "history";

interface View {
  /** Null while the results are folded away. */
  results: ResultsPanel | null;
  /** The canvas brings this node into view. It is a new object for each request. */
  revealed: { node: string } | null;
  /** The inspector gives the keyboard to this option, such as `fields[2].mask`, or else to its first. */
  focused: { node: string; key: string | null } | null;
  /** The ids of the nodes that the canvas marks as the trace of a field. */
  traced: string[];
}

export const useView = create<View>(() => ({ results: "preview", revealed: null, focused: null, traced: [] }));

export const showResults = (results: ResultsPanel | null): void => useView.setState({ results });

export function reveal(node: string): void {
  select({ nodes: [node] });
  useView.setState({ revealed: { node } });
}

export function inspect(node: string, key: string | null = null): void {
  reveal(node);
  useView.setState({ focused: { node, key } });
}
