// How the user likes the window. The browser remembers it.

import { create } from "zustand";
import { readStored, store } from "./storage";
import { workspace } from "./workspace";

const KEY = "samovar.preferences";
const MAX_RECENT = 8;

export type Theme = "system" | "light" | "dark";

/** In pixels. */
export interface Sizes {
  sidebar: number;
  inspector: number;
  results: number;
}

interface Preferences extends Sizes {
  theme: Theme;
  /** Whether the canvas shows its grid, and snaps to it. */
  grid: boolean;
  /** The paths that were opened last, by the designer's folder. */
  recent: Record<string, string[]>;
}

export const usePreferences = create<Preferences>(() => ({
  theme: "system",
  grid: true,
  sidebar: 248,
  inspector: 400,
  results: 280,
  recent: {},
  ...readStored<Partial<Preferences>>(KEY),
}));

export function prefer(change: Partial<Preferences>): void {
  usePreferences.setState(change);
  store(KEY, { ...readStored<Partial<Preferences>>(KEY), ...change });
}

export function followTheme(): void {
  const apply = ({ theme }: Preferences): void => void (document.documentElement.dataset.theme = theme);
  apply(usePreferences.getState());
  usePreferences.subscribe(apply);
}

export const recentFiles = (): string[] => usePreferences.getState().recent[workspace().folder] ?? [];

export function noteRecent(path: string): void {
  const paths = [path, ...recentFiles().filter((known) => known !== path)].slice(0, MAX_RECENT);
  prefer({ recent: { ...usePreferences.getState().recent, [workspace().folder]: paths } });
}
