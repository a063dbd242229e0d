// What the user is in the middle of on the canvas.

import { create } from "zustand";
import type { Point } from "../model/geometry";

interface Gesture {
  /** A hop that is being drawn: the id of the node that it leaves, the pointer, and the node under that. */
  wire: { from: string; to: Point; over: string | undefined } | null;
  /** The type that is being dragged from the palette. */
  carried: string | null;
  /** The id of the hop that a drop would split. */
  splitting: string | null;
  /** The key of the item whose name or text is being typed. */
  typing: string | null;
}

export const IDLE: Gesture = { wire: null, carried: null, splitting: null, typing: null };

export const useGesture = create<Gesture>(() => IDLE);
