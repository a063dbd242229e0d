// Draws a hop: by dragging, or by naming where it ends.

import type { Node } from "../api/types";
import { activeDrawing, portsOf } from "../model/edits";
import { cornerOf, TILE } from "../model/geometry";
import { AFTER, ERRORS, findNode, hopRefusal, newHop, openWays, type Way } from "../model/hops";
import { nodeChoices } from "../palette/choices";
import { pick } from "../shell/Picker";
import { edit, select } from "../state/tabs";
import { showMenu } from "../ui/Menu";
import { attempt, toast } from "../ui/toasts";
import { askAndAdd } from "./adding";
import { useGesture } from "./gesture";
import { partOf } from "./items";
import { focusCanvas, fromScreen, toScreen, type ScreenPoint } from "./viewport";
import { titleOf } from "./ways";

/** A pointer that has moved fewer pixels has clicked. */
const CLICK = 5;

/** The id of the node whose tile holds this element. */
export function nodeAround(element: EventTarget | null): string | undefined {
  const tile = element instanceof Element ? element.closest<HTMLElement>(".react-flow__node-tile") : null;
  return tile?.dataset.id && partOf(tile.dataset.id)[1];
}

/** Adds a hop. It asks which kind unless that is plain: a step's first hop, where rows can go only one way. */
async function connect(from: Node, to: Node): Promise<void> {
  const drawing = activeDrawing();
  const ways = openWays(drawing, from, to, portsOf);
  const add = (way: Way): void => {
    edit(({ hops }) => hops.push(newHop(from.id, to.id, way)));
    select({ nodes: [to.id] });
    focusCanvas();
  };
  if (ways.length === 0) {
    const likeliest = newHop(from.id, to.id, { output: portsOf(from).outputs[0] ?? null, input: null });
    return toast(hopRefusal(drawing, likeliest, portsOf) ?? "no further hop can join the two", "warning");
  }
  const [usual, another] = ways.filter(({ output, input }) => output !== ERRORS && input !== AFTER);
  if (usual && !another && !drawing.hops.some((hop) => hop.from === from.id)) return add(usual);
  const [x, y] = cornerOf(to);
  const choices = ways.map((way) => ({ title: titleOf(way), run: () => add(way) }));
  await showMenu(toScreen([x + TILE / 2, y + TILE / 2]), choices);
}

export function askAndConnect(from: Node): Promise<void> {
  const drawing = activeDrawing();
  const open = drawing.nodes.filter((to) => to !== from && openWays(drawing, from, to, portsOf).length > 0);
  const items = nodeChoices({ ...drawing, nodes: open }, (to) => connect(from, to));
  return pick(`Add a hop from ${from.name} to`, [{ title: "", items }]);
}

/** Follows the pointer until it is released: on a node for a hop, and elsewhere for a new node at its end. */
export function startWire(id: string, start: ScreenPoint, onClick?: () => unknown): void {
  const listening = new AbortController();
  const { signal } = listening;
  const under = ({ x, y }: ScreenPoint): Element | null => document.elementFromPoint(x, y);
  const stop = (): void => {
    listening.abort();
    useGesture.setState({ wire: null });
  };
  const move = ({ x, y }: PointerEvent): void => {
    if (!useGesture.getState().wire && Math.hypot(x - start.x, y - start.y) < CLICK) return;
    useGesture.setState({ wire: { from: id, to: fromScreen({ x, y }), over: nodeAround(under({ x, y })) } });
  };
  const release = async ({ x, y }: PointerEvent): Promise<unknown> => {
    const { wire } = useGesture.getState();
    stop();
    const drawing = activeDrawing();
    const [from, to] = [findNode(drawing, id), wire?.over && findNode(drawing, wire.over)];
    if (!wire || !from) return onClick?.();
    // The click that ends the drag is no click on the canvas.
    addEventListener("click", (click) => click.stopPropagation(), { capture: true, signal: AbortSignal.timeout(0) });
    if (to) return to === from && drawing.kind !== "job" ? undefined : connect(from, to);
    return under({ x, y })?.closest(".react-flow__pane") && askAndAdd(wire.to, { after: id });
  };
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", (event) => void attempt(() => release(event)), { signal });
  addEventListener("pointercancel", stop, { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && stop(), { signal });
}
