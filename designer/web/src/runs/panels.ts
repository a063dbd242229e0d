export { GraphPanel } from "./GraphPanel";
export { HistoryPanel } from "./HistoryPanel";
export { LogPanel } from "./LogPanel";
export { MetricsPanel } from "./MetricsPanel";
export { PhasesPanel } from "./PhasesPanel";
