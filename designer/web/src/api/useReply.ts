import { useEffect, useState } from "react";

export interface Reply<T> {
  /** The last answer, which stays while the next is on its way. */
  value?: T;
  error?: unknown;
  pending: boolean;
}

/** Calls `ask` whenever it is another function, so wrap it in `useCallback`. An earlier call is then aborted. */
export function useReply<T>(ask: ((signal: AbortSignal) => Promise<T>) | null, delayMs = 0): Reply<T> {
  const [settled, settle] = useState<{ ask: unknown; value?: T; error?: unknown }>({ ask: null });
  useEffect(() => {
    if (!ask) return;
    const abort = new AbortController();
    const unlessAborted = (outcome: { value: T } | { error: unknown }): void => {
      if (!abort.signal.aborted) settle({ ask, ...outcome });
    };
    const timer = setTimeout(() => {
      ask(abort.signal).then(
        (value) => unlessAborted({ value }),
        (error: unknown) => unlessAborted({ error }),
      );
    }, delayMs);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [ask, delayMs]);
  return ask ? { value: settled.value, error: settled.error, pending: settled.ask !== ask } : { pending: false };
}
