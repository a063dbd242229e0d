import { useEffect, useRef, useState, type ReactNode } from "react";
import { workspace } from "../shell/workspace";
import { Button } from "../ui/Button";
import { Input, Labelled, Select } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/text";
import { fileName, isStored, savedPath, STORED } from "./paths";

interface SaveDialogProps {
  suggestion: string;
  /** The name of the Kettle file that is converted. */
  kettleFile?: string;
  /** What it throws is shown, and the user can try another name. */
  onSave: (path: string) => Promise<void>;
  onClose: () => void;
}

export function SaveDialog({ suggestion, kettleFile, onSave, onClose }: SaveDialogProps): ReactNode {
  const [stored, setStored] = useState(isStored(suggestion));
  const [name, setName] = useState(isStored(suggestion) ? suggestion.slice(STORED.length) : suggestion);
  const [error, setError] = useState<unknown>();
  const [isBusy, setBusy] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const { value = "" } = input.current ?? {};
    input.current?.setSelectionRange(value.lastIndexOf("/") + 1, value.search(/(\.job)?\.toml$|$/));
  }, []);

  const save = async (): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    setError(undefined);
    try {
      await onSave(savedPath(name, stored));
    } catch (refusal) {
      setError(refusal);
    }
    setBusy(false);
  };
  const { folder, hasRepository } = workspace();
  return (
    <Dialog
      title={kettleFile ? "Save as TOML" : "Save as"}
      onClose={() => isBusy || onClose()}
      onSubmit={save}
      actions={
        <>
          <Button disabled={isBusy} onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" look="primary" busy={isBusy}>
            Save
          </Button>
        </>
      }
    >
      {kettleFile && <p>This writes a converted copy, and leaves {kettleFile} as it is.</p>}
      <Labelled label="File name" hint="A name such as sales/load puts it in a folder, which is made if need be.">
        {(id) => <Input ref={input} id={id} autoFocus value={name} onChange={(event) => setName(event.target.value)} />}
      </Labelled>
      {hasRepository && (
        <Labelled label="Save in">
          {(id) => (
            <Select
              id={id}
              value={stored ? "repository" : "folder"}
              onChange={(event) => setStored(event.target.value === "repository")}
            >
              <option value="folder">This folder ({fileName(folder)})</option>
              <option value="repository">The repository</option>
            </Select>
          )}
        </Labelled>
      )}
      {error !== undefined && <ErrorNotice error={error} />}
    </Dialog>
  );
}
