// What the user must know about the server and about the active document's file.

import type { ReactNode } from "react";
import { isStored } from "../files/paths";
import { problemOf } from "../state/analysis";
import { useTab } from "../state/tabs";
import { Button } from "../ui/Button";
import { Dialog, showDialog } from "../ui/Dialog";
import { Notice, Prose, type Tone } from "../ui/text";
import { attempt } from "../ui/toasts";
import styles from "./App.module.css";
import { useConnection } from "./connection";
import { useDifference } from "./disk";
import { showHandover } from "./handover";
import { useOutbox } from "./outbox";
import { saveTab, settleConflict } from "./saving";

interface BannerProps {
  tone: Tone;
  text: string;
  action?: { title: string; run: () => unknown };
}

function Banner({ tone, text, action }: BannerProps): ReactNode {
  const button = action && <Button onClick={() => void attempt(action.run)}>{action.title}</Button>;
  return (
    <div className={styles.banner}>
      <Notice tone={tone} action={button}>
        <Prose text={text} />
      </Notice>
    </div>
  );
}

export function ServerBanner(): ReactNode {
  const state = useConnection((connection) => connection.state);
  const { refusal, isAtRisk } = useOutbox();
  const tone = isAtRisk ? "danger" : "warning";
  const edits = isAtRisk
    ? "This browser has no room for your edits, so keep this page open."
    : "Your edits are kept in this browser.";
  if (state === "connected") {
    return refusal !== null && <Banner tone={tone} text={`${problemOf(refusal).message}. ${edits}`} />;
  }
  const text =
    state === "gone"
      ? `The server has stopped. ${edits} Start \`samovar design --port ${location.port}\` on this folder to go on.`
      : `Another server has taken this port. ${edits} If it is for this folder, open the address that it printed.`;
  return <Banner tone={tone} text={text} action={{ title: "Use another address…", run: showHandover }} />;
}

export function DocumentBanners(): ReactNode {
  const tab = useTab((active) => active);
  const difference = useDifference(tab.id, tab.revision);
  const place = isStored(tab.document.path) ? "in the repository" : "on disk";
  const leftOut = tab.leftOut ?? [];
  const kettle = "This is a Kettle file. Saving writes a TOML file, and leaves the original as it is.";
  return (
    <>
      {difference === "changed" && (
        <Banner
          tone="warning"
          text={`This file has changed ${place} since you opened it.`}
          action={{ title: "Choose a version…", run: () => settleConflict(tab) }}
        />
      )}
      {difference === "gone" && (
        <Banner
          tone="warning"
          text={`This file is no longer ${place}.`}
          action={{ title: "Write it again", run: () => saveTab(tab) }}
        />
      )}
      {(tab.isKettle || leftOut.length > 0) && (
        <Banner
          tone="info"
          text={tab.isKettle ? kettle : "The canvas does not show all of this file."}
          action={leftOut.length > 0 ? { title: "What is left out", run: () => showLeftOut(leftOut) } : undefined}
        />
      )}
    </>
  );
}

function showLeftOut(lines: string[]): Promise<unknown> {
  return showDialog((close) => (
    <Dialog title="What is left out" width={560} onClose={close}>
      <ul className={styles.leftOut}>
        {lines.map((line, index) => (
          <li key={index}>
            <Prose text={line} />
          </li>
        ))}
      </ul>
    </Dialog>
  ));
}
