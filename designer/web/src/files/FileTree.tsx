import { ChevronRight, Database, Folder, FolderOpen, SearchX } from "lucide-react";
import { useEffect, useId, useMemo, useState, type KeyboardEvent, type ReactNode } from "react";
import { create } from "zustand";
import { openFile } from "../shell/documents";
import { useTab } from "../state/tabs";
import { Input } from "../ui/controls";
import { Empty, ErrorNotice, Notice } from "../ui/text";
import { attempt } from "../ui/toasts";
import styles from "./files.module.css";
import { KindIcon } from "./KindIcon";
import { folderOf } from "./paths";
import { refreshPipelines, usePipelines } from "./pipelines";
import { moved, rowId, Rows } from "./Rows";
import { REPOSITORY, rowsOf, treeOf, type TreeRow } from "./tree";

/** With no more files than this, folders start open. */
const FEW_FILES = 20;

/** The folders that the user has opened or closed. It outlives the tree, which goes when the sidebar shows steps. */
const useFolders = create<{ open: Map<string, boolean> }>(() => ({ open: new Map([[REPOSITORY, true]]) }));

const setOpen = (path: string, isOpen: boolean): void =>
  useFolders.setState(({ open }) => ({ open: new Map(open).set(path, isOpen) }));

export function FileTree(): ReactNode {
  const { files, isLoaded, isCut, folderError, repositoryError } = usePipelines();
  const open = useFolders((folders) => folders.open);
  const active = useTab((tab) => tab.document.path);
  const [filter, setFilter] = useState("");
  const [cursorPath, setCursorPath] = useState<string>();
  const id = useId();

  useEffect(() => void refreshPipelines(), []);
  useEffect(() => {
    for (let folder = folderOf(active); folder !== ""; folder = folderOf(folder)) setOpen(folder, true);
    setCursorPath(active);
  }, [active]);

  const tree = useMemo(() => {
    const words = filter.toLowerCase().split(/\s+/);
    return treeOf(files.filter(({ path }) => words.every((word) => path.toLowerCase().includes(word))));
  }, [files, filter]);
  const rows = useMemo(
    () => rowsOf(tree, (path) => filter !== "" || (open.get(path) ?? files.length <= FEW_FILES)),
    [tree, open, filter, files],
  );
  const pointed = rows.findIndex(({ path }) => path === cursorPath);
  const cursor = pointed < 0 && filter !== "" ? rows.findIndex(({ kind }) => kind) : pointed;

  const choose = ({ path, kind, isOpen }: TreeRow): void => {
    setCursorPath(path);
    if (kind) void attempt(() => openFile(path));
    else setOpen(path, !isOpen);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const [row, to] = [rows[cursor], moved(event, cursor, rows.length)];
    const key = event.target instanceof HTMLInputElement && event.key !== "Enter" ? "" : event.key;
    if (to !== undefined) setCursorPath(rows[to]?.path);
    else if (!row) return;
    else if (key === "Enter" || key === " ") choose(row);
    else if (key === "ArrowRight" && row.isOpen) setCursorPath(row.children[0]?.path);
    else if (key === "ArrowRight" && !row.kind) setOpen(row.path, true);
    else if (key === "ArrowLeft" && row.isOpen) setOpen(row.path, false);
    else if (key === "ArrowLeft") setCursorPath(folderOf(row.path) || row.path);
    else return;
    event.preventDefault();
  };

  return (
    <div className={styles.tree} onKeyDown={onKeyDown}>
      <Input
        type="search"
        aria-label="Filter files"
        aria-controls={id}
        aria-activedescendant={rowId(id, cursor)}
        placeholder="Filter files"
        value={filter}
        onChange={(event) => {
          setFilter(event.target.value);
          setCursorPath(undefined);
        }}
      />
      {rows.length > 0 ? (
        <Rows
          id={id}
          role="tree"
          aria-label="Files"
          rows={rows}
          cursor={cursor}
          onFocus={(event) => cursor < 0 && event.target.matches(":focus-visible") && setCursorPath(rows[0]?.path)}
        >
          {(row) => ({
            role: "treeitem",
            "aria-level": row.level,
            "aria-expanded": row.kind ? undefined : row.isOpen,
            "aria-selected": row.path === active,
            title: row.path,
            style: { paddingLeft: row.level * 14 - 10 },
            onClick: () => choose(row),
            children: <TreeLabel row={row} />,
          })}
        </Rows>
      ) : filter !== "" ? (
        <Empty icon={SearchX} title="No file matches" />
      ) : (
        isLoaded && (
          <Empty icon={FolderOpen} title="No pipelines yet">
            Transformations and jobs appear here, Kettle’s too.
          </Empty>
        )
      )}
      {isCut && (
        <Notice tone="warning">This folder is too large to list whole. Start the designer deeper in it.</Notice>
      )}
      {folderError !== undefined && <ErrorNotice error={folderError} />}
      {repositoryError !== undefined && <ErrorNotice error={repositoryError} />}
    </div>
  );
}

function TreeLabel({ row }: { row: TreeRow }): ReactNode {
  const Icon = row.path === REPOSITORY ? Database : Folder;
  return (
    <>
      <i className={styles.twist}>{!row.kind && <ChevronRight aria-hidden />}</i>
      {row.kind ? <KindIcon kind={row.kind} /> : <Icon aria-hidden />}
      <span>{row.name}</span>
    </>
  );
}
