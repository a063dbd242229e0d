// Whether the server still answers.

import { create } from "zustand";
import { CallError, reconnect } from "../api/client";
import { send } from "./outbox";
import { workspace } from "./workspace";

const EVERY_MS = 2500;

/** `replaced` is when a server answers on the port, but not to this page. */
export const useConnection = create<{ state: "connected" | "gone" | "replaced" }>(() => ({ state: "connected" }));

export function followServer(): void {
  const check = async (): Promise<void> => {
    try {
      await reconnect(workspace().folder);
      useConnection.setState({ state: "connected" });
      void send();
    } catch (error) {
      const isReplaced = error instanceof CallError && error.reason === "forbidden";
      useConnection.setState({ state: isReplaced ? "replaced" : "gone" });
    }
    setTimeout(() => void check(), EVERY_MS);
  };
  setTimeout(() => void check(), EVERY_MS);
}
