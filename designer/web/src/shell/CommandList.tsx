// One place to find commands, files and steps by name.

import { Command as List } from "cmdk";
import { Search } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { useEffect, useMemo, useState, type ReactNode } from "react";
import type { PipelineFile } from "../api/types";
import { KindIcon } from "../files/KindIcon";
import { fileName, folderOf } from "../files/paths";
import { refreshPipelines, usePipelines } from "../files/pipelines";
import { addNode } from "../model/edits";
import { TypeIcon } from "../palette/TypeIcon";
import { catalog, typeOf } from "../state/catalog";
import { activeTab } from "../state/tabs";
import { inspect } from "../state/view";
import { showDialog } from "../ui/Dialog";
import { Keys } from "../ui/Keys";
import styles from "./CommandList.module.css";
import { allCommands, windowCommands } from "./commands";
import { openFile } from "./documents";
import { recentFiles } from "./preferences";
import { ranked } from "./ranking";

type Scope = "all" | "files";

interface Item {
  title: string;
  /** More words that find it. */
  also?: string;
  icon: ReactNode;
  detail?: ReactNode;
  run: () => unknown;
}

interface Group {
  title: string;
  items: Item[];
}

export async function showCommandList(scope: Scope): Promise<void> {
  const opener = document.activeElement;
  const item = await showDialog<Item>((close) => <CommandList scope={scope} onClose={close} />);
  // The list gives the keyboard back first, so that the command can hand it on.
  await new Promise((resolve) => setTimeout(resolve));
  if (opener instanceof HTMLElement) opener.focus();
  await item?.run();
}

function fileItems(files: PipelineFile[]): Item[] {
  const recent = recentFiles();
  const age = ({ path }: PipelineFile): number => (recent.includes(path) ? recent.indexOf(path) : recent.length);
  return files
    .toSorted((one, other) => age(one) - age(other))
    .map(({ path, kind }) => ({
      title: fileName(path),
      also: path,
      icon: <KindIcon kind={kind} />,
      detail: folderOf(path),
      run: () => openFile(path),
    }));
}

function commandItems(): Item[] {
  return allCommands()
    .filter((command) => command !== windowCommands.search && command.enabled?.() !== false)
    .map(({ title, icon: Icon, keys, run }) => ({
      title,
      icon: Icon && <Icon aria-hidden />,
      detail: keys?.[0] && <Keys keys={keys[0]} />,
      run,
    }));
}

function nodeGroups(): Group[] {
  const drawing = activeTab()?.document.drawing;
  if (!drawing) return [];
  const { kind, nodes } = drawing;
  const noun = kind === "job" ? "entry" : "step";
  const goTo = nodes.map(({ id, name, type }) => ({
    title: name,
    icon: <TypeIcon kind={kind} type={type} size={20} />,
    detail: typeOf(kind, type)?.title ?? type,
    run: () => inspect(id),
  }));
  const add = catalog()
    .types.filter((type) => type.kind === kind)
    .map(({ type, title, category, kettle }) => ({
      title,
      also: ["add", type, category, ...kettle].join(" "),
      icon: <TypeIcon kind={kind} type={type} size={20} />,
      detail: category,
      run: () => inspect(addNode(type)),
    }));
  return [
    { title: `Go to ${noun}`, items: goTo },
    { title: `Add ${noun}`, items: add },
  ];
}

function CommandList({ scope, onClose }: { scope: Scope; onClose: (item?: Item) => void }): ReactNode {
  const [query, setQuery] = useState("");
  const files = usePipelines((pipelines) => pipelines.files);
  useEffect(() => void refreshPipelines(), []);
  const groups = useMemo((): Group[] => {
    const ofFiles = { title: "Files", items: fileItems(files) };
    return scope === "files" ? [ofFiles] : [{ title: "Commands", items: commandItems() }, ofFiles, ...nodeGroups()];
  }, [scope, files]);
  const found = groups
    .map(({ title, items }) => ({ title, matches: ranked(items, query).slice(0, 50) }))
    .filter(({ matches }) => matches.length > 0)
    .sort((one, other) => (other.matches[0]?.score ?? 0) - (one.matches[0]?.score ?? 0));
  const label = scope === "files" ? "Open a file" : "Search commands, files and steps";
  return (
    <Radix.Root open onOpenChange={() => onClose()}>
      <Radix.Portal>
        <Radix.Overlay className={styles.veil} />
        <Radix.Content
          className={styles.box}
          aria-describedby={undefined}
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          <Radix.Title hidden>{label}</Radix.Title>
          <List label={label} shouldFilter={false} vimBindings={false} loop>
            <div className={styles.search}>
              <Search aria-hidden />
              <List.Input placeholder={`${label}…`} value={query} onValueChange={setQuery} />
            </div>
            <List.List className={styles.list}>
              <List.Empty className={styles.empty}>Nothing matches.</List.Empty>
              {found.map(({ title, matches }) => (
                <List.Group key={title} heading={title}>
                  {matches.map(({ item, index }) => (
                    <List.Item key={index} value={`${title} ${index}`} onSelect={() => onClose(item)}>
                      <i>{item.icon}</i>
                      <span>{item.title}</span>
                      <small>{item.detail}</small>
                    </List.Item>
                  ))}
                </List.Group>
              ))}
            </List.List>
          </List>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
