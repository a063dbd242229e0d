// The TOML of the active document, with its unsaved edits.

import { Check, Copy } from "lucide-react";
import { useState, type ReactNode } from "react";
import { call } from "../api/client";
import { fileName } from "../files/paths";
import { CodeEditor } from "../scripts/CodeEditor";
import { activeTab, isDirty, type Tab } from "../state/tabs";
import { Button } from "../ui/Button";
import { Dialog, showDialog } from "../ui/Dialog";
import { attempt } from "../ui/toasts";
import styles from "./documents.module.css";

export async function showText(): Promise<void> {
  const tab = activeTab();
  if (!tab) return;
  const text = await call("text", { document: tab.document });
  await showDialog((close) => <TextDialog tab={tab} text={text} onClose={() => close()} />);
}

function summary(tab: Tab): string {
  if (tab.isKettle) return "The Kettle file as Samovar reads it. Saving also simplifies steps and takes passwords out.";
  return isDirty(tab) || tab.revision === null ? "What saving would write." : "The file as it is saved.";
}

function TextDialog({ tab, text, onClose }: { tab: Tab; text: string; onClose: () => void }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
  };
  const actions = (
    <>
      <Button icon={isCopied ? Check : Copy} onClick={() => void attempt(copy)}>
        {isCopied ? "Copied" : "Copy"}
      </Button>
      <Button look="primary" autoFocus onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog title={`${fileName(tab.document.path)} as TOML`} width={860} actions={actions} onClose={onClose}>
      <p className={styles.soft}>{summary(tab)}</p>
      <CodeEditor label="TOML" language="text" value={text} onChange={() => undefined} readOnly />
    </Dialog>
  );
}
