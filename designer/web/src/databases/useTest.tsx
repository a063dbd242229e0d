import { PlugZap } from "lucide-react";
import { useCallback, useEffect, useRef, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { ConnectionTested } from "../api/types";
import { activeTab } from "../state/tabs";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice, Prose } from "../ui/text";
import { withOnly, type Connection } from "./connections";
import styles from "./databases.module.css";

type Outcome = { tested: ConnectionTested } | { error: unknown } | "pending";

function success({ database, isNewFile }: ConnectionTested, isPasswordTyped: boolean): string {
  if (isNewFile) return `\`${database}\` does not exist yet. The first statement that writes will make it.`;
  const reminder = isPasswordTyped ? " Previews and runs do not get the password that you typed for the test." : "";
  return `Connected to \`${database}\`.${reminder}`;
}

/** The Test button of a connection as it stands in its dialog, and what the test has found since the last edit. */
export function useTest(
  name: string,
  connection: Connection | undefined,
  password: string,
): { button: ReactNode; outcome: ReactNode } {
  const subject = JSON.stringify([name, connection, password]);
  const [last, setLast] = useState<{ subject: string; outcome: Outcome } | null>(null);
  const outcome = last?.subject === subject ? last.outcome : null;
  const running = useRef<AbortController>(null);
  const stop = useCallback(() => running.current?.abort(), []);
  useEffect(() => stop, [stop]);

  const test = async (): Promise<void> => {
    const tab = activeTab();
    if (!tab || outcome === "pending") return;
    stop();
    const { signal } = (running.current = new AbortController());
    setLast({ subject, outcome: "pending" });
    const document = withOnly(tab.document, name, connection);
    const request = { document, choices: tab.choices, name, password: password || null };
    const found = await call("test-connection", request, signal).then(
      (tested) => ({ tested }),
      (error: unknown) => ({ error }),
    );
    if (!signal.aborted) setLast({ subject, outcome: found });
  };
  const button = (
    <Button icon={PlugZap} busy={outcome === "pending"} className={styles.start} onClick={() => void test()}>
      Test
    </Button>
  );
  if (outcome === null || outcome === "pending") return { button, outcome: null };
  const notice =
    "error" in outcome ? (
      <ErrorNotice error={outcome.error} />
    ) : (
      <Notice tone={outcome.tested.isNewFile ? "info" : "success"}>
        <Prose text={success(outcome.tested, password !== "")} />
      </Notice>
    );
  return { button, outcome: <div ref={reveal}>{notice}</div> };
}

const reveal = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" });
