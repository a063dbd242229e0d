import { create } from "zustand";

export type SidePanel = "files" | "steps" | "outline";

export const useSide = create<{ panel: SidePanel; isShown: boolean }>(() => ({ panel: "files", isShown: true }));

export const showSide = (panel: SidePanel): void => useSide.setState({ panel, isShown: true });
