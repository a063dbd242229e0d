// Takes edits that no server has to a designer on another port, whose page cannot see this one's storage.
//
// The old page opens the new one, which names its folder, is sent the outbox, and says when it has it.

import { useState, type ReactNode } from "react";
import { Button } from "../ui/Button";
import { Input, Labelled } from "../ui/controls";
import { Dialog, showDialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/text";
import { toast } from "../ui/toasts";
import { handOn, post, type Change } from "./outbox";
import { workspace } from "./workspace";

const MARK = "#handover";
const PATIENCE_MS = 30_000;
const ADDRESS = /^http:\/\/(127\.0\.0\.1|localhost):\d+\/\?token=\w+$/;

/** Only a page that knows the token may bring edits. This is read before the token is taken out of the address. */
const isExpecting = location.hash === MARK && location.search.includes("token=");

function messageFrom<T>(source: Window): Promise<MessageEvent<T>> {
  return new Promise((resolve, reject) => {
    const listening = new AbortController();
    const hear = (event: MessageEvent<T>): void => {
      if (event.source !== source) return;
      listening.abort();
      resolve(event);
    };
    addEventListener("message", hear, { signal: listening.signal });
    setTimeout(() => reject(new Error("no designer answers at that address")), PATIENCE_MS);
  });
}

export async function receiveEdits(): Promise<void> {
  const source = opener as Window | null;
  if (!isExpecting || !source) return;
  source.postMessage(workspace().folder, "*");
  const message = await messageFrom<Change[]>(source).catch(() => undefined);
  message?.data.forEach(post);
  if (message) source.postMessage("kept", message.origin);
}

async function sendEdits(address: string): Promise<void> {
  if (!ADDRESS.test(address)) throw new Error("paste the whole address that `samovar design` printed");
  const [other, { origin }] = [open(address + MARK), new URL(address)];
  if (!other) throw new Error("the browser has blocked the new tab");
  const { data: folder } = await messageFrom<string>(other);
  if (folder !== workspace().folder) {
    other.close();
    throw new Error(`that designer is for another folder, \`${folder}\``);
  }
  await handOn((changes) => {
    other.postMessage(changes, origin);
    return messageFrom(other);
  });
  toast("your edits are in the new tab, and this one can be closed", "success");
}

export const showHandover = (): Promise<unknown> => showDialog((close) => <Handover onClose={() => close()} />);

function Handover({ onClose }: { onClose: () => void }): ReactNode {
  const [address, setAddress] = useState("");
  const [error, setError] = useState<unknown>();
  return (
    <Dialog
      title="Go on at another address"
      onClose={onClose}
      onSubmit={() => sendEdits(address.trim()).then(onClose, setError)}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary">
            Open with my edits
          </Button>
        </>
      }
    >
      <Labelled label="Address" hint="The one that the designer printed when you started it again.">
        {(id) => <Input id={id} autoFocus value={address} onChange={(event) => setAddress(event.target.value)} />}
      </Labelled>
      {error !== undefined && <ErrorNotice error={error} />}
    </Dialog>
  );
}
