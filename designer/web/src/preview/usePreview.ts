// Keeps the rows of one output current.

import { useCallback, useState } from "react";
import { call } from "../api/client";
import type { Document, Preview } from "../api/types";
import { useReply, type Reply } from "../api/useReply";
import { sameLogic } from "../model/logic";
import { analyse } from "../state/analysis";
import { useTab } from "../state/tabs";

/** Keystrokes that follow each other within this time cost one preview. */
const DELAY_MS = 30;

/** The active document, as the same object for as long as only its positions and notes change. */
export function useLogic(): Document {
  const document = useTab((tab) => tab.document);
  const [kept, keep] = useState(document);
  if (kept.path === document.path && sameLogic(kept.drawing, document.drawing)) return kept;
  keep(document);
  return document;
}

type Wish = "again" | "fetch" | "whole";

export interface LivePreview extends Reply<Preview> {
  /** Asks once more. What the user allows with it holds until the next edit. */
  request: (wish: Wish) => void;
}

export function usePreview(node: string, output: string | null, rows: number): LivePreview {
  const document = useLogic();
  const choices = useTab((tab) => tab.choices);
  const plain = useCallback(
    (signal: AbortSignal, wish?: Wish) => {
      // All rows of a query are more than was kept of it.
      const allowed = { fetch: wish === "fetch" || wish === "whole", whole: wish === "whole" };
      return call("preview", { document, choices, node, output, rows, ...allowed }, signal);
    },
    [document, choices, node, output, rows],
  );
  const [wished, setWished] = useState<{ of: typeof plain; ask: typeof plain }>();
  const request = (wish: Wish): void => {
    const ask = async (signal: AbortSignal): Promise<Preview> => {
      const preview = await plain(signal, wish);
      if (wish !== "whole") await analyse();
      return preview;
    };
    setWished({ of: plain, ask });
  };
  return { ...useReply(wished?.of === plain ? wished.ask : plain, DELAY_MS), request };
}
