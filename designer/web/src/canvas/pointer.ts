// What the mouse does on the canvas, besides React Flow's own dragging and selecting.

import type { DOMAttributes, MouseEvent } from "react";
import { activeDrawing } from "../model/edits";
import { cornerOf, TILE } from "../model/geometry";
import { selectedItems } from "../model/nodes";
import { select, type Selection } from "../state/tabs";
import { inspect } from "../state/view";
import { showMenu } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { askAndAdd, dropType, hopToSplit } from "./adding";
import { selection } from "./commands";
import { useGesture } from "./gesture";
import { keyOf, partOf } from "./items";
import { menuOfSelection } from "./menus";
import { focusCanvas, fromScreen, middleOfView, toScreen, type ScreenPoint } from "./viewport";
import { nodeAround, startWire } from "./wiring";

const MIDDLE_BUTTON = 1;

const pointOf = ({ clientX, clientY }: MouseEvent): ScreenPoint => ({ x: clientX, y: clientY });

const within = ({ target }: MouseEvent, selector: string): HTMLElement | SVGElement | null =>
  target instanceof Element ? target.closest<HTMLElement>(selector) : null;

/** Whether it happened on the drawing itself, and not in a text field, on a button, or in a tip. */
const isOnDrawing = (event: MouseEvent): boolean =>
  within(event, ".react-flow__pane") !== null && within(event, "input, textarea") === null;

function hit(event: MouseEvent): [keyof Selection, string] | undefined {
  const [item, hop] = [within(event, ".react-flow__node")?.dataset.id, within(event, ".react-flow__edge")?.dataset.id];
  return item !== undefined ? partOf(item) : hop !== undefined ? ["hops", hop] : undefined;
}

/** Shows the menu of something, which becomes the selection unless it is part of that. */
export function showMenuOf(target: [keyof Selection, string] | undefined, at: ScreenPoint, onDrawing = true): void {
  if (!target) select({});
  else if (!selection()[target[0]].includes(target[1])) select({ [target[0]]: [target[1]] });
  void showMenu(at, menuOfSelection(onDrawing ? fromScreen(at) : middleOfView()));
}

export const pointerHandlers: DOMAttributes<HTMLElement> = {
  onPointerDownCapture(event) {
    if (!isOnDrawing(event)) return;
    focusCanvas();
    const id = nodeAround(event.target);
    const isOnPort = event.button === 0 && within(event, "[data-port]") !== null;
    const isWire = isOnPort || event.button === MIDDLE_BUTTON || (event.button === 0 && event.shiftKey);
    if (id === undefined || !isWire) return;
    // React Flow would start to move the node.
    event.stopPropagation();
    event.preventDefault();
    const addNext = (): unknown => (select({ nodes: [id] }), askAndAdd());
    startWire(id, pointOf(event), isOnPort ? addNext : undefined);
  },

  // React Flow leaves a selection as it is on a click into it, which would show no form.
  onClick(event) {
    const target = isOnDrawing(event) && hit(event);
    if (target && !event.shiftKey && !event.ctrlKey && !event.metaKey) select({ [target[0]]: [target[1]] });
  },

  onDoubleClick(event) {
    if (!isOnDrawing(event)) return;
    const [part, id = ""] = hit(event) ?? [];
    if (part === "nodes") inspect(id);
    else if (part === "notes") useGesture.setState({ typing: keyOf(part, id) });
    else void attempt(() => askAndAdd(fromScreen(pointOf(event)), part && { into: id }));
  },

  onContextMenu(event) {
    const isByKey = event.target === event.currentTarget;
    if (!isByKey && !isOnDrawing(event)) return;
    event.preventDefault();
    if (!isByKey) return showMenuOf(hit(event), pointOf(event));
    const [first] = selectedItems(activeDrawing(), selection());
    const [x, y] = first ? cornerOf(first) : middleOfView();
    void showMenu(toScreen([x + TILE / 2, y + TILE / 2]), menuOfSelection([x, y]));
  },

  onDragOver(event) {
    const { carried } = useGesture.getState();
    if (carried === null) return;
    event.preventDefault();
    useGesture.setState({ splitting: hopToSplit(carried, fromScreen(pointOf(event))) });
  },

  onDrop(event) {
    const { carried } = useGesture.getState();
    if (carried === null) return;
    event.preventDefault();
    dropType(carried, fromScreen(pointOf(event)));
  },
};
