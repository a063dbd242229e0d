// One place to find commands, files and steps by name.

import { useEffect, useMemo, type ReactNode } from "react";
import type { PipelineFile } from "../api/types";
import { KindIcon } from "../files/KindIcon";
import { fileName, folderOf } from "../files/paths";
import { refreshPipelines, usePipelines } from "../files/pipelines";
import { addNode } from "../model/edits";
import { nounOf } from "../model/nodes";
import { nodeChoices, typeChoices } from "../palette/choices";
import { activeTab } from "../state/tabs";
import { inspect } from "../state/view";
import { Keys } from "../ui/Keys";
import { allCommands, windowCommands } from "./commands";
import { openFile } from "./documents";
import { Picker, showPicker, type Choice, type Group } from "./Picker";
import { recentFiles } from "./preferences";

type Scope = "all" | "files";

export const showCommandList = (scope: Scope): Promise<void> =>
  showPicker((close) => <CommandList scope={scope} onClose={close} />);

function fileItems(files: PipelineFile[]): Choice[] {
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

function commandItems(): Choice[] {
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
  const noun = nounOf(drawing.kind);
  return [
    { title: `Go to ${noun}`, items: nodeChoices(drawing, ({ id }) => inspect(id)) },
    { title: `Add ${noun}`, items: typeChoices(drawing.kind, (type) => inspect(addNode(type))) },
  ];
}

function CommandList({ scope, onClose }: { scope: Scope; onClose: (choice?: Choice) => void }): ReactNode {
  const files = usePipelines((pipelines) => pipelines.files);
  useEffect(() => void refreshPipelines(), []);
  const groups = useMemo((): Group[] => {
    const ofFiles = { title: "Files", items: fileItems(files) };
    return scope === "files" ? [ofFiles] : [{ title: "Commands", items: commandItems() }, ofFiles, ...nodeGroups()];
  }, [scope, files]);
  const label = scope === "files" ? "Open a file" : "Search commands, files and steps";
  return <Picker label={label} groups={groups} onClose={onClose} />;
}
