// Which part of the drawing is in view.

import { getViewportForBounds, type ReactFlowInstance, type Viewport } from "@xyflow/react";
import { activeDrawing } from "../model/edits";
import { boxesOf, type Box, type Point } from "../model/geometry";
import type { HopItem, Item } from "./items";

export type Flow = ReactFlowInstance<Item, HopItem>;
export interface ScreenPoint {
  x: number;
  y: number;
}

export const ZOOM = { least: 0.05, most: 2.5 };
const GLIDE = { duration: matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 160 };
/** In pixels of the screen. */
const MARGIN = 48;

let shown: { flow: Flow; element: HTMLElement } | undefined;

/** By the id of the tab. */
export const lastViewports = new Map<string, Viewport>();

/** Makes this the canvas that commands act on, until the function that it gives is called. */
export function attach(flow: Flow, element: HTMLElement): () => void {
  shown = { flow, element };
  return () => void (shown?.element === element && (shown = undefined));
}

export const focusCanvas = (): void => shown?.element.focus({ preventScroll: true });

/** Whether keys that reach this target are meant for the canvas. */
export function isOnCanvas(target: EventTarget | null): boolean {
  const isIdle = target === document.body && getSelection()?.isCollapsed !== false;
  return shown !== undefined && (isIdle || target === shown.element);
}

export function fromScreen(point: ScreenPoint): Point {
  const { x, y } = shown?.flow.screenToFlowPosition(point, { snapToGrid: false }) ?? point;
  return [x, y];
}

export const toScreen = ([x, y]: Point): ScreenPoint => shown?.flow.flowToScreenPosition({ x, y }) ?? { x, y };

export function middleOfView(): Point {
  const { x, y, width, height } = shown?.element.getBoundingClientRect() ?? new DOMRect();
  return fromScreen({ x: x + width / 2, y: y + height / 2 });
}

export const zoomBy = (factor: number): unknown => shown?.flow.zoomTo(shown.flow.getZoom() * factor, GLIDE);
export const zoomToActualSize = (): unknown => shown?.flow.zoomTo(1, GLIDE);

export function fit(atOnce = false): void {
  const boxes = boxesOf(activeDrawing());
  if (!shown || boxes.length === 0) return;
  const { clientWidth, clientHeight } = shown.element;
  const viewport = getViewportForBounds(boxes.reduce(union), clientWidth, clientHeight, ZOOM.least, 1, `${MARGIN}px`);
  // Text is sharp only at whole pixels.
  const sharp = { x: Math.round(viewport.x), y: Math.round(viewport.y), zoom: viewport.zoom };
  void shown.flow.setViewport(sharp, atOnce ? undefined : GLIDE);
}

function union(one: Box, other: Box): Box {
  const [x, y] = [Math.min(one.x, other.x), Math.min(one.y, other.y)];
  const right = Math.max(one.x + one.width, other.x + other.width);
  return { x, y, width: right - x, height: Math.max(one.y + one.height, other.y + other.height) - y };
}

/** Pans no further than it must. */
export function bringIntoView(box: Box): void {
  if (!shown) return;
  const { x, y, zoom } = shown.flow.getViewport();
  const shift = (start: number, length: number, room: number): number =>
    Math.round(start < 0 ? MARGIN - start : start + length > room ? room - MARGIN - start - length : 0);
  const dx = shift(x + box.x * zoom, box.width * zoom, shown.element.clientWidth);
  const dy = shift(y + box.y * zoom, box.height * zoom, shown.element.clientHeight);
  if (dx || dy) void shown.flow.setViewport({ x: x + dx, y: y + dy, zoom }, GLIDE);
}
