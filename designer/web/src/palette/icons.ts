// The icon and the colour of each type of node. A plugin's type gets those of its category.

import * as icon from "lucide-react";
import type { LucideIcon } from "lucide-react";
import type { Kind } from "../api/types";
import { typeOf } from "../state/catalog";

export interface Look {
  Icon: LucideIcon;
  /** A CSS colour. */
  tint: string;
}

const table = <T>(entries: Record<string, T>): Map<string, T> => new Map(Object.entries(entries));

const CATEGORIES = table<Look>({
  Input: { Icon: icon.FileInput, tint: "var(--green)" },
  Output: { Icon: icon.FileOutput, tint: "var(--orange)" },
  Transform: { Icon: icon.Shuffle, tint: "var(--blue)" },
  Flow: { Icon: icon.Route, tint: "var(--amber)" },
  Scripting: { Icon: icon.Code, tint: "var(--violet)" },
  Lookup: { Icon: icon.Search, tint: "var(--teal)" },
  Statistics: { Icon: icon.ChartColumn, tint: "var(--pink)" },
  Utility: { Icon: icon.Wrench, tint: "var(--slate)" },
  General: { Icon: icon.Workflow, tint: "var(--blue)" },
  Conditions: { Icon: icon.Signpost, tint: "var(--amber)" },
  Files: { Icon: icon.Folder, tint: "var(--teal)" },
  Database: { Icon: icon.Database, tint: "var(--pink)" },
});

const STEPS = table<LucideIcon>({
  "csv-input": icon.FileSpreadsheet,
  "data-grid": icon.Grid3x3,
  "generate-rows": icon.ListPlus,
  "table-input": icon.DatabaseArrowUp,
  "text-input": icon.FileText,
  delete: icon.DatabaseMinus,
  "insert-update": icon.DatabasePlus,
  synchronize: icon.RefreshCw,
  "table-output": icon.DatabaseArrowDown,
  "text-output": icon.FileOutput,
  update: icon.DatabaseBackup,
  "xml-output": icon.FileCode,
  "add-constants": icon.Pi,
  "add-sequence": icon.ListOrdered,
  calculator: icon.Calculator,
  "database-sequence": icon.Hash,
  "get-variables": icon.Variable,
  "number-range": icon.Ruler,
  "row-denormaliser": icon.Columns3,
  "row-normaliser": icon.Rows3,
  "select-values": icon.ListChecks,
  sort: icon.ArrowDownAZ,
  "split-fields": icon.TableColumnsSplit,
  unique: icon.FingerprintPattern,
  abort: icon.OctagonX,
  delay: icon.Timer,
  dummy: icon.CircleDashed,
  executor: icon.Repeat,
  "files-from-result": icon.FolderOutput,
  "files-to-result": icon.FolderInput,
  filter: icon.Funnel,
  "java-filter": icon.ListFilter,
  mapping: icon.Boxes,
  "mapping-input": icon.LogIn,
  "mapping-output": icon.LogOut,
  "rows-from-result": icon.ArrowUpFromLine,
  "rows-to-result": icon.ArrowDownToLine,
  "set-variables": icon.DollarSign,
  "execute-row-sql": icon.SquareTerminal,
  "execute-sql": icon.DatabaseZap,
  "java-expression": icon.Coffee,
  javascript: icon.Braces,
  script: icon.CodeXml,
  "call-procedure": icon.SquareFunction,
  "column-exists": icon.TableProperties,
  "combination-lookup": icon.KeyRound,
  "database-join": icon.Blend,
  "database-lookup": icon.DatabaseSearch,
  "dimension-lookup": icon.History,
  "merge-join": icon.Merge,
  "stream-lookup": icon.TextSearch,
  "table-exists": icon.DatabaseCheck,
  "group-by": icon.Sigma,
  "memory-group-by": icon.Group,
  "write-to-log": icon.ScrollText,
});

/** Those that have a namesake among the steps share its icon. */
const ENTRIES = table<LucideIcon>({
  job: icon.Workflow,
  success: icon.CircleCheck,
  transformation: icon.Waypoints,
  "check-value": icon.Equal,
  "compare-files": icon.GitCompareArrows,
  "file-exists": icon.FileQuestionMark,
  "folder-is-empty": icon.FolderSearch,
  "wait-for-file": icon.FileClock,
  "add-result-files": icon.FileStack,
  "copy-files": icon.Files,
  "create-file": icon.FilePlus,
  "create-folder": icon.FolderPlus,
  "delete-files": icon.FileX,
  "delete-folders": icon.FolderX,
  "forget-result-files": icon.FileMinus,
  "move-files": icon.FileSymlink,
  "process-result-files": icon.FileCog,
  unzip: icon.PackageOpen,
  "write-file": icon.FilePen,
  zip: icon.FileArchive,
  "check-connections": icon.PlugZap,
  "count-rows": icon.Tally5,
  sql: icon.DatabaseZap,
  "truncate-tables": icon.Eraser,
  "wait-for-rows": icon.Hourglass,
  evaluate: icon.Scale,
  shell: icon.Terminal,
});

export function lookOf(kind: Kind, type: string): Look {
  const known = typeOf(kind, type);
  if (!known) return { Icon: icon.CircleQuestionMark, tint: "var(--slate)" };
  const { Icon, tint } = CATEGORIES.get(known.category) ?? { Icon: icon.Puzzle, tint: "var(--violet)" };
  return { Icon: (kind === "job" ? ENTRIES.get(type) : undefined) ?? STEPS.get(type) ?? Icon, tint };
}
