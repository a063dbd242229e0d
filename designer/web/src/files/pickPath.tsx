// The file browser, over the designer's folder and those of `--data`.

import { ArrowUp, ChevronRight, File, Folder, FolderOpen } from "lucide-react";
import { Fragment, useCallback, useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { call } from "../api/client";
import type { BrowsedFolder, FolderEntry } from "../api/types";
import { useReply } from "../api/useReply";
import { workspace } from "../shell/workspace";
import { activeTab } from "../state/tabs";
import { Button, IconButton } from "../ui/Button";
import { Input, Labelled } from "../ui/controls";
import { Dialog, showDialog } from "../ui/Dialog";
import { Empty, ErrorNotice } from "../ui/text";
import styles from "./files.module.css";
import { fileName, folderOf, joined } from "./paths";
import { moved, rowId, Rows } from "./Rows";
import { fileSize } from "./size";

type Mode = "open" | "save" | "folder";

const TITLES: Record<Mode, string> = {
  open: "Choose a file",
  save: "Choose where to write",
  folder: "Choose a folder",
};
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The chosen path, as an option of the active document spells it. */
export async function pickPath({ mode, value = "" }: { mode: Mode; value?: string }): Promise<string | undefined> {
  const tab = activeTab();
  if (!tab) return undefined;
  const { document, choices } = tab;
  const name = mode === "save" ? fileName(value.replaceAll("\\", "/")) : "";
  return showDialog<string>((close) => (
    <Browser
      mode={mode}
      start={{ near: { document, choices, written: value } }}
      firstName={name}
      onClose={() => close()}
      onChoose={async (path, typedName) => {
        const spelt = await call("spell", { document, path });
        // A name that was typed may hold variables.
        close(typedName === undefined ? spelt : spelt === "." ? typedName : joined(spelt, typedName));
      }}
    />
  ));
}

interface BrowserProps {
  mode: Mode;
  start: BrowsedFolder;
  firstName: string;
  onChoose: (path: string, typedName?: string) => Promise<void>;
  onClose: () => void;
}

function Browser({ mode, start, firstName, onChoose, onClose }: BrowserProps): ReactNode {
  const [place, setPlace] = useState(start);
  const [filter, setFilter] = useState("");
  const [pointed, point] = useState<string>();
  const [name, setName] = useState(firstName);
  const [refusal, setRefusal] = useState<unknown>();
  const [lastFolder, setLastFolder] = useState(workspace().folder);
  const filterField = useRef<HTMLInputElement>(null);
  const id = useId();
  const list = useCallback((signal: AbortSignal) => call("browse", { folder: place, filter }, signal), [place, filter]);
  const { value: listing, error, pending } = useReply(list, filter === "" ? 0 : 80);

  const folder = listing?.folder ?? lastFolder;
  const matches = (entry: FolderEntry): boolean => entry.name.toLowerCase().includes(filter.toLowerCase());
  const entries = (listing?.entries ?? []).filter((entry) => matches(entry) && (entry.isFolder || mode !== "folder"));
  const isThere = !pending || ("at" in place ? place.at === folder : listing !== undefined);
  const best =
    filter === ""
      ? -1
      : Math.max(
          entries.findIndex((entry) => entry.name === filter),
          0,
        );
  const cursor = pointed === undefined ? best : entries.findIndex((entry) => entry.name === pointed);
  const current = isThere ? entries[cursor] : undefined;
  const roots = [workspace().folder, ...workspace().dataFolders];
  const root = roots.find((top) => joined(folder, "").startsWith(joined(top, ""))) ?? folder;

  const go = (to: string): void => {
    setLastFolder(folder);
    setPlace({ at: to });
    setFilter("");
    point(undefined);
    filterField.current?.focus();
  };
  const goUp = (): void => go(folderOf(folder) || "/");
  const choose = (path: string, typedName?: string): void => void onChoose(path, typedName).catch(setRefusal);
  const pointAt = (entry?: FolderEntry): void => {
    point(entry?.name);
    if (entry && !entry.isFolder) setName(entry.name);
  };
  const enter = (entry: FolderEntry): void => (entry.isFolder ? go : choose)(joined(folder, entry.name));
  const isReady = isThere && { open: current !== undefined, save: name.trim() !== "", folder: !error }[mode];
  const submit = (): void => {
    if (!isReady) return;
    if (mode === "save") choose(folder, name.trim());
    else if (mode === "folder") choose(current ? joined(folder, current.name) : folder);
    else if (current) enter(current);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = moved(event, cursor, entries.length);
    if (to !== undefined) pointAt(entries[to]);
    else if (event.key === "Enter" && current) enter(current);
    else if (event.key === "Enter") submit();
    else if (event.key === "Backspace" && filter === "" && folder !== root && !event.repeat) goUp();
    else return;
    event.preventDefault();
  };

  return (
    <Dialog
      title={TITLES[mode]}
      width={roots.length > 1 ? 800 : 680}
      height={540}
      onClose={onClose}
      onSubmit={submit}
      actions={
        <>
          {!!listing?.more && <p className={styles.remark}>The filter finds {listing.more.toLocaleString()} more.</p>}
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" disabled={!isReady}>
            Choose
          </Button>
        </>
      }
    >
      <div className={styles.bar}>
        <IconButton icon={ArrowUp} label="Up one folder" disabled={folder === root} onClick={goUp} />
        <Crumbs root={root} folder={folder} onGo={go} />
        <Input
          ref={filterField}
          type="search"
          aria-label="Filter"
          aria-controls={id}
          aria-activedescendant={rowId(id, cursor)}
          placeholder="Filter"
          autoFocus={mode !== "save"}
          value={filter}
          onKeyDown={onKeyDown}
          onChange={(event) => {
            setFilter(event.target.value);
            point(undefined);
          }}
        />
      </div>
      <div className={styles.frame}>
        {roots.length > 1 && (
          <nav aria-label="Places" className={styles.roots}>
            {roots.map((top) => (
              <Button
                key={top}
                look="quiet"
                icon={Folder}
                title={top}
                aria-pressed={top === root}
                onClick={() => go(top)}
              >
                <span>{fileName(top) || top}</span>
              </Button>
            ))}
          </nav>
        )}
        {entries.length > 0 ? (
          <Rows
            key={folder}
            id={id}
            role="listbox"
            aria-label="Files"
            rows={entries}
            cursor={cursor}
            onKeyDown={onKeyDown}
          >
            {(entry, index) => ({
              role: "option",
              "aria-label": entry.name,
              "aria-selected": index === cursor,
              onClick: () => pointAt(entry),
              onDoubleClick: () => isThere && enter(entry),
              children: <Entry entry={entry} />,
            })}
          </Rows>
        ) : (
          !pending && <Empty icon={FolderOpen} title={filter === "" ? "Nothing to choose here" : "Nothing matches"} />
        )}
      </div>
      {mode === "save" && (
        <Labelled label="File name">
          {(field) => <Input id={field} autoFocus value={name} onChange={(event) => setName(event.target.value)} />}
        </Labelled>
      )}
      {(error ?? refusal) !== undefined && <ErrorNotice error={error ?? refusal} />}
    </Dialog>
  );
}

function Crumbs({ root, folder, onGo }: { root: string; folder: string; onGo: (to: string) => void }): ReactNode {
  const names = folder.slice(root.length).split("/").filter(Boolean);
  const paths = [root, ...names.map((_, index) => joined(root, names.slice(0, index + 1).join("/")))];
  return (
    <nav aria-label="Path" className={styles.crumbs}>
      {paths.map((path) => (
        <Fragment key={path}>
          {path !== root && <ChevronRight aria-hidden />}
          <Button look="quiet" aria-current={path === folder} onClick={() => onGo(path)}>
            <span>{fileName(path) || path}</span>
          </Button>
        </Fragment>
      ))}
    </nav>
  );
}

function Entry({ entry }: { entry: FolderEntry }): ReactNode {
  return (
    <>
      {entry.isFolder ? <Folder aria-hidden className={styles.folder} /> : <File aria-hidden />}
      <span>{entry.name}</span>
      <small>{entry.size !== null && fileSize(entry.size)}</small>
      <small className={styles.time}>{entry.modified !== null && TIME.format(entry.modified)}</small>
    </>
  );
}
