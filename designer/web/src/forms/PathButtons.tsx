// The buttons beside a path: to choose it, and to see what is there.

import { ArrowUpRight, Eye, FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { besideDocument } from "../files/callee";
import { pickPath } from "../files/pickPath";
import { showFileContent } from "../files/showFileContent";
import { openFile } from "../shell/documents";
import { IconButton } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { useForm, type Slot } from "./form";
import { listOf, textOf, valueAt } from "./values";

const MODES = new Map<string, "open" | "save" | "folder">([
  ["path", "open"],
  ["pipeline", "open"],
  ["output-path", "save"],
  ["folder-path", "folder"],
]);

export function PathButtons({ shape, value, parent, change, inGrid }: Slot & { inGrid?: boolean }): ReactNode {
  const { encoding } = useForm();
  const [mode, path] = [MODES.get(shape.hint), textOf(value)];
  if (!mode) return null;
  const browse = async (): Promise<void> => {
    const picked = await pickPath({ mode, value: path || undefined });
    if (picked !== undefined) change(() => picked);
  };
  const callee = besideDocument(path);
  // A reader from Kettle has no path, and lists its files.
  const shown = path || textOf(valueAt(listOf(valueAt(parent, "files"))[0], "path"));
  return (
    <>
      <IconButton icon={FolderOpen} label="Browse" onClick={() => void attempt(browse)} />
      {inGrid || mode === "folder" ? null : shape.hint === "pipeline" ? (
        <IconButton
          icon={ArrowUpRight}
          label="Open in a tab"
          disabled={callee === undefined}
          onClick={() => void attempt(() => callee && openFile(callee))}
        />
      ) : (
        <IconButton
          icon={Eye}
          label="Show file content"
          disabled={shown === ""}
          onClick={() => void attempt(() => showFileContent(shown, encoding))}
        />
      )}
    </>
  );
}
