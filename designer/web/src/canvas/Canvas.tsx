// The drawing of the active document. It is one stop for the Tab key, and the arrows go from item to item.

import "@xyflow/react/base.css";
import { Background, MiniMap, ReactFlow, ReactFlowProvider, SelectionMode, useReactFlow } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { activeDrawing } from "../model/edits";
import { cornerOf, GRID, roomAt } from "../model/geometry";
import { findNode } from "../model/hops";
import { nounOf } from "../model/nodes";
import { usePreferences } from "../shell/preferences";
import { selectedNode, useTab } from "../state/tabs";
import { useView } from "../state/view";
import { isDialogOpen } from "../ui/Dialog";
import { Keys } from "../ui/Keys";
import { Empty } from "../ui/text";
import { attempt } from "../ui/toasts";
import styles from "./Canvas.module.css";
import { pasteText } from "./clipboard";
import { Controls } from "./Controls";
import { IDLE, useGesture } from "./gesture";
import { HopLine, Wire } from "./HopLine";
import { type HopItem, type Item } from "./items";
import { NoteCard } from "./NoteCard";
import { pointerHandlers } from "./pointer";
import { Tile } from "./Tile";
import { useItems } from "./useItems";
import { attach, bringIntoView, fit, isOnCanvas, lastViewports, ZOOM } from "./viewport";

const ITEM_TYPES = { tile: Tile, note: NoteCard };
const HOP_TYPES = { hop: HopLine };
const SNAP: [number, number] = [GRID, GRID];
const MIDDLE_BUTTON = [1];
const ADDING_KEYS = ["Shift", "Control", "Meta"];
/** A drawing with more items gets a map. */
const MAPPED = 40;

export function Canvas(): ReactNode {
  return (
    <section aria-label="Canvas" className={styles.canvas}>
      <ReactFlowProvider>
        <Board />
      </ReactFlowProvider>
    </section>
  );
}

function Board(): ReactNode {
  const [tab, kind] = [useTab(({ id }) => id), useTab(({ document }) => document.drawing.kind)];
  const current = useTab((tab) => selectedNode(tab)?.name);
  const grid = usePreferences((preferences) => preferences.grid);
  const [flow, element, items] = [useReactFlow<Item, HopItem>(), useRef<HTMLDivElement>(null), useItems()];
  useEffect(() => (element.current ? attach(flow, element.current) : undefined), [flow, element]);
  useEffect(followRequests, []);
  return (
    <div ref={element} role="group" aria-label="Drawing" tabIndex={0} className={styles.board} {...pointerHandlers}>
      <ReactFlow
        {...items}
        nodeTypes={ITEM_TYPES}
        edgeTypes={HOP_TYPES}
        defaultViewport={lastViewports.get(tab)}
        onInit={() => lastViewports.has(tab) || fit(true)}
        onMoveEnd={(_, viewport) => lastViewports.set(tab, viewport)}
        minZoom={ZOOM.least}
        maxZoom={ZOOM.most}
        snapToGrid={grid}
        snapGrid={SNAP}
        panOnDrag={MIDDLE_BUTTON}
        panOnScroll
        zoomOnDoubleClick={false}
        selectionOnDrag
        selectionMode={SelectionMode.Full}
        selectionKeyCode={null}
        multiSelectionKeyCode={ADDING_KEYS}
        deleteKeyCode={null}
        disableKeyboardA11y
        nodesFocusable={false}
        edgesFocusable={false}
        nodesConnectable={false}
        zIndexMode="manual"
        nodeDragThreshold={3}
      >
        {grid && <Background gap={GRID} size={1.2} />}
        {items.nodes.length > MAPPED && <MiniMap pannable className={styles.map} style={{ width: 150, height: 96 }} />}
        <Wire />
        <Controls />
      </ReactFlow>
      <span aria-live="polite" className={styles.spoken}>
        {current && `${current} is selected`}
      </span>
      {items.nodes.length === 0 && (
        <div className={styles.empty}>
          <Empty icon={Workflow} title={`Add the first ${nounOf(kind)}`}>
            <p>
              Drag one from the list, double-click here, or press <Keys keys="A" />
            </p>
          </Empty>
        </div>
      )}
    </div>
  );
}

/** Answers the browser's paste and other parts' requests to show a node, until the function that it gives is called. */
function followRequests(): () => void {
  const onPaste = ({ clipboardData }: ClipboardEvent): void => {
    if (isDialogOpen() || !isOnCanvas(document.activeElement)) return;
    void attempt(() => pasteText(clipboardData?.getData("text/plain") ?? ""));
  };
  addEventListener("paste", onPaste);
  const unsubscribe = useView.subscribe(({ revealed }, before) => {
    const node = revealed && revealed !== before.revealed && findNode(activeDrawing(), revealed.node);
    if (node) bringIntoView(roomAt(cornerOf(node)));
  });
  return () => {
    removeEventListener("paste", onPaste);
    unsubscribe();
    useGesture.setState(IDLE);
  };
}
