import { ChevronDown, ChevronUp } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { PreviewPanel } from "../preview/PreviewPanel";
import { ProblemsPanel, useProblemCount } from "../preview/ProblemsPanel";
import { GraphPanel, HistoryPanel, LogPanel, MetricsPanel, PhasesPanel } from "../runs/panels";
import { useTab } from "../state/tabs";
import { showResults, useView, type ResultsPanel } from "../state/view";
import { IconButton } from "../ui/Button";
import { Tabs } from "../ui/Tabs";
import { Badge } from "../ui/text";
import styles from "./App.module.css";
import { Boundary } from "./Boundary";

const PANELS: { value: ResultsPanel; title: ReactNode; Content: ComponentType }[] = [
  { value: "preview", title: "Preview", Content: PreviewPanel },
  { value: "problems", title: <ProblemsTitle />, Content: ProblemsPanel },
  { value: "metrics", title: "Metrics", Content: MetricsPanel },
  { value: "log", title: "Log", Content: LogPanel },
  { value: "graph", title: "Performance", Content: GraphPanel },
  { value: "phases", title: "Phases", Content: PhasesPanel },
  { value: "history", title: "History", Content: HistoryPanel },
];

let lastShown: ResultsPanel = "preview";
useView.subscribe(({ results }) => (lastShown = results ?? lastShown));

export const toggleResults = (): void => showResults(useView.getState().results === null ? lastShown : null);

export function Results(): ReactNode {
  const shown = useView((view) => view.results);
  const id = useTab((tab) => tab.id);
  const selection = useTab((tab) => tab.selection);
  const Content = PANELS.find((panel) => panel.value === shown)?.Content;
  const [icon, label] = shown === null ? [ChevronUp, "Show results"] : [ChevronDown, "Hide results"];
  const toggle = <IconButton icon={icon} label={label} keys="Mod+J" onClick={toggleResults} />;
  return (
    <section aria-label="Results" className={styles.results}>
      <Tabs label="Results" tabs={PANELS} value={shown} onChange={showResults} actions={toggle}>
        <Boundary key={`${id} ${shown}`} name="These results" resetBy={selection}>
          {Content && <Content />}
        </Boundary>
      </Tabs>
    </section>
  );
}

function ProblemsTitle(): ReactNode {
  const count = useProblemCount();
  return <>Problems {count > 0 && <Badge tone="danger">{count}</Badge>}</>;
}
