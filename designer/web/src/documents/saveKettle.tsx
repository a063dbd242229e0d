// What follows the conversion of a Kettle file: remarks on it, and an offer to repoint the files that run the original.

import { useCallback, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { Caller, Callers, Conversion, Saved } from "../api/types";
import { useReply } from "../api/useReply";
import { fileName } from "../files/paths";
import { checkDisk } from "../shell/disk";
import { Button, Spinner } from "../ui/Button";
import { counted } from "../ui/counts";
import { Dialog, showDialog } from "../ui/Dialog";
import { ErrorNotice, Notice, Prose } from "../ui/text";
import { toast } from "../ui/toasts";
import { CallerItem, type Outcome } from "./CallerItem";
import styles from "./documents.module.css";

/** How many of the files that could not be read are named. */
const SHOWN_UNREAD = 5;

export async function afterConversion(oldPath: string, newPath: string, saved: Saved): Promise<void> {
  const conversion = { old: oldPath, new: newPath };
  await showDialog((close) => <Converted conversion={conversion} remarks={saved.remarks} onClose={() => close()} />);
}

function Converted(props: { conversion: Conversion; remarks: string[]; onClose: () => void }): ReactNode {
  const { conversion, remarks, onClose } = props;
  const found = useReply(useCallback((signal) => call("callers", { conversion }, signal), [conversion]));
  const [choices, setChoices] = useState(new Map<string, boolean>());
  const [outcomes, setOutcomes] = useState(new Map<string, Outcome>());
  const [isBusy, setBusy] = useState(false);

  const callers = found.value?.callers ?? [];
  // Kettle's own files change only when the user ticks them.
  const isChosen = ({ path, isKettle }: Caller): boolean => choices.get(path) ?? !isKettle;
  const open = callers.filter(({ path, obstacle }) => obstacle === null && outcomes.get(path) !== "repointed");
  const chosen = open.filter(isChosen);

  const repoint = async (): Promise<void> => {
    setBusy(true);
    const next = new Map(outcomes);
    for (const { path, revision, isKettle } of chosen) {
      const repointed = call("repoint", { conversion, caller: path, revision, changesKettle: isKettle });
      next.set(
        path,
        await repointed.then<Outcome, Outcome>(
          () => "repointed",
          (error: unknown) => ({ error }),
        ),
      );
    }
    checkDisk();
    setOutcomes(next);
    setBusy(false);
    if (chosen.some(({ path }) => next.get(path) !== "repointed")) return;
    toast(`repointed ${counted(chosen.length, "file")} to \`${conversion.new}\``, "success");
    onClose();
  };

  const actions = (
    <>
      <Button look={open.length ? "plain" : "primary"} autoFocus onClick={onClose}>
        {open.length ? "Not now" : "Done"}
      </Button>
      {open.length > 0 && (
        <Button look="primary" busy={isBusy} disabled={!chosen.length || isBusy} onClick={() => void repoint()}>
          {chosen.length ? `Repoint ${counted(chosen.length, "file")}` : "Repoint"}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={`Converted to ${fileName(conversion.new)}`} width={620} actions={actions} onClose={onClose}>
      <p className={styles.soft}>
        <Prose text={`the original, \`${conversion.old}\`, is unchanged.`} />
      </p>
      {remarks.map((remark) => (
        <Notice key={remark} tone="warning">
          <Prose text={remark} />
        </Notice>
      ))}
      {found.pending && (
        <p className={styles.searching} role="status">
          <Spinner /> Looking for files that run it…
        </p>
      )}
      {found.error !== undefined && <ErrorNotice error={found.error} />}
      {found.value && !callers.length && <p className={styles.soft}>No other file was found to run it.</p>}
      {callers.length > 0 && (
        <section className={styles.callers}>
          <h3>{counted(callers.length, "file still runs", "files still run")} the original</h3>
          <ul aria-label="Files that run the original">
            {callers.map((caller) => (
              <CallerItem
                key={caller.path}
                caller={caller}
                isChosen={isChosen(caller)}
                outcome={outcomes.get(caller.path)}
                onChoose={(is) => setChoices(new Map(choices).set(caller.path, is))}
              />
            ))}
          </ul>
        </section>
      )}
      {found.value && <Unsearched {...found.value} />}
    </Dialog>
  );
}

function Unsearched({ unread, isCut }: Callers): ReactNode {
  const names = unread.slice(0, SHOWN_UNREAD).map((path) => `\`${path}\``);
  const more = unread.length > SHOWN_UNREAD ? ", …" : "";
  return (
    <>
      {unread.length > 0 && (
        <Notice tone="info">
          <Prose text={`${counted(unread.length, "file")} could not be searched: ${names.join(", ")}${more}`} />
        </Notice>
      )}
      {isCut && <Notice tone="info">The folder has too many files to search them all.</Notice>}
    </>
  );
}
