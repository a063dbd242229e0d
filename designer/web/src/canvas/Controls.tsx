// The buttons that float on the canvas.

import { Panel, useViewportStore } from "@xyflow/react";
import { Grid2x2 } from "lucide-react";
import type { ReactNode } from "react";
import { usePreferences } from "../shell/preferences";
import { CommandButton } from "../shell/Toolbar";
import { useTab } from "../state/tabs";
import { Button, IconButton, Tip } from "../ui/Button";
import { arrangeCommands, viewCommands } from "./arranging";
import styles from "./Canvas.module.css";
import { drawingCommands } from "./commands";

export function Controls(): ReactNode {
  const grid = usePreferences((preferences) => preferences.grid);
  const count = useTab(({ selection }) => selection.nodes.length + selection.notes.length);
  const { zoomIn, zoomOut, fit, layout, grid: snap } = viewCommands;
  return (
    <>
      <Panel position="bottom-left" role="group" aria-label="Canvas tools" className={styles.bar}>
        <CommandButton command={drawingCommands.add} />
        <CommandButton command={drawingCommands.note} />
        <hr />
        <CommandButton command={zoomOut} />
        <Zoom />
        <CommandButton command={zoomIn} />
        <CommandButton command={fit} />
        <hr />
        <IconButton icon={Grid2x2} label={snap.title} keys={snap.keys?.[0]} aria-pressed={grid} onClick={snap.run} />
        <CommandButton command={layout} />
      </Panel>
      {count > 1 && (
        <Panel position="top-center" role="group" aria-label="Arrange" className={styles.bar}>
          {Object.entries(arrangeCommands).map(([name, command]) => (
            <CommandButton key={name} command={command} />
          ))}
        </Panel>
      )}
    </>
  );
}

function Zoom(): ReactNode {
  const percent = useViewportStore(({ transform }) => Math.round(transform[2] * 100));
  const { title, run } = viewCommands.actualSize;
  return (
    <Tip text={title}>
      <Button look="quiet" className={styles.zoom} onClick={run}>
        {percent}%
      </Button>
    </Tip>
  );
}
