import { PanelLeft, Plus, X } from "lucide-react";
import { memo, useEffect, useRef, type KeyboardEvent, type MouseEvent, type ReactNode } from "react";
import { KindIcon } from "../files/KindIcon";
import { fileName, folderOf } from "../files/paths";
import { activeTab, isDirty, useTabs, type Tab } from "../state/tabs";
import { IconButton } from "../ui/Button";
import { Menu, showMenu } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { fileCommands } from "./commands";
import { activate, closeTab, stepTab, tabById } from "./documents";
import styles from "./DocumentTabs.module.css";
import { useSide } from "./side";

export function DocumentTabs(): ReactNode {
  const { tabs, active } = useTabs();
  const hasSidebar = useSide((side) => side.isShown);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const chosen = list.current?.querySelector<HTMLElement>("[aria-selected=true]");
    chosen?.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (list.current?.contains(document.activeElement)) chosen?.focus();
  }, [active]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const [at, tab] = [tabs.findIndex(({ id }) => id === active), activeTab()];
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -at, End: -at - 1 }[event.key];
    if (event.altKey || (by === undefined && event.key !== "Delete")) return;
    event.preventDefault();
    if (by !== undefined) stepTab(by);
    else if (tab) void attempt(() => closeTab(tab));
  };
  const names = tabs.map((tab) => fileName(tab.document.path));
  const hasNamesake = (tab: Tab): boolean => names.filter((name) => name === fileName(tab.document.path)).length > 1;
  return (
    <div className={styles.bar}>
      {!hasSidebar && (
        <IconButton
          icon={PanelLeft}
          label="Show the sidebar"
          keys="Mod+B"
          onClick={() => useSide.setState({ isShown: true })}
        />
      )}
      <div
        ref={list}
        role="tablist"
        aria-label="Documents"
        className={styles.list}
        onKeyDown={onKeyDown}
        onWheel={(event) => event.currentTarget.scrollBy(event.deltaY, 0)}
      >
        {tabs.map((tab) => (
          <DocumentTab key={tab.id} tab={tab} isActive={tab.id === active} showsFolder={hasNamesake(tab)} />
        ))}
      </div>
      <Menu items={[fileCommands.newTransformation, fileCommands.newJob, "separator", fileCommands.open]}>
        <IconButton icon={Plus} label="New" />
      </Menu>
    </div>
  );
}

const DocumentTab = memo(function DocumentTab(props: { tab: Tab; isActive: boolean; showsFolder: boolean }): ReactNode {
  const { tab, isActive, showsFolder } = props;
  const { path, drawing } = tab.document;
  const name = fileName(path);
  const close = (event: MouseEvent): void => {
    event.stopPropagation();
    void attempt(() => closeTab(tab));
  };
  const onContextMenu = (event: MouseEvent): void => {
    event.preventDefault();
    activate(tab.id);
    void showMenu({ x: event.clientX, y: event.clientY }, [
      ...[fileCommands.save, fileCommands.saveAs],
      { title: "Copy path", run: () => navigator.clipboard.writeText(path) },
      "separator",
      fileCommands.close,
      { title: "Close other tabs", run: () => closeOthers(tab.id) },
    ]);
  };
  return (
    <div
      role="tab"
      aria-label={name}
      aria-selected={isActive}
      aria-description={isDirty(tab) ? "Unsaved" : "Saved"}
      data-dirty={isDirty(tab)}
      tabIndex={isActive ? 0 : -1}
      title={path}
      className={styles.tab}
      onClick={() => activate(tab.id)}
      onMouseDown={(event) => event.button === 1 && event.preventDefault()}
      onAuxClick={(event) => event.button === 1 && close(event)}
      onContextMenu={onContextMenu}
    >
      <KindIcon kind={drawing.kind} />
      <span>{name}</span>
      {showsFolder && <small>{folderOf(path)}</small>}
      <button type="button" tabIndex={-1} aria-label={`Close ${name}`} className={styles.close} onClick={close}>
        <X aria-hidden />
      </button>
    </div>
  );
});

async function closeOthers(kept: string): Promise<void> {
  for (const tab of useTabs.getState().tabs.filter(({ id }) => id !== kept)) {
    await closeTab(tab);
    if (tabById(tab.id)) return;
  }
  activate(kept);
}
