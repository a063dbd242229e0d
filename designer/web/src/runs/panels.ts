export { RunButton as MetricsPanel, RunButton as LogPanel, RunButton as GraphPanel } from "./RunButton";
export { RunButton as PhasesPanel, RunButton as HistoryPanel } from "./RunButton";
