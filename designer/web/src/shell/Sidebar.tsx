import { MousePointerClick } from "lucide-react";
import type { ReactNode } from "react";
import { FileTree } from "../files/FileTree";
import { fileName } from "../files/paths";
import { Outline } from "../palette/Outline";
import { Palette } from "../palette/Palette";
import { useTabs } from "../state/tabs";
import { Tabs } from "../ui/Tabs";
import { Empty } from "../ui/text";
import styles from "./App.module.css";
import { Boundary } from "./Boundary";
import { windowCommands } from "./commands";
import mark from "./mark.svg";
import { showSide, useSide, type SidePanel } from "./side";
import { CommandButton } from "./Toolbar";
import { workspace } from "./workspace";

const TABS: { value: SidePanel; title: string }[] = [
  { value: "files", title: "Files" },
  { value: "steps", title: "Steps" },
  { value: "outline", title: "Outline" },
];

export function Sidebar(): ReactNode {
  const panel = useSide((side) => side.panel);
  const active = useTabs((tabs) => tabs.active);
  const { folder } = workspace();
  return (
    <aside aria-label="Sidebar" className={styles.sidebar}>
      <div className={styles.brand}>
        <img src={mark} alt="" width={20} height={20} />
        <h1>Samovar</h1>
        <span title={folder}>{fileName(folder)}</span>
        <CommandButton command={windowCommands.search} />
      </div>
      <Tabs label="Sidebar" tabs={TABS} value={panel} onChange={showSide}>
        <Boundary name="The sidebar" resetBy={`${panel} ${active}`}>
          {panel === "files" ? (
            <FileTree />
          ) : active === null ? (
            <Empty icon={MousePointerClick} title="Nothing is open">
              Open a file or start a new one.
            </Empty>
          ) : panel === "steps" ? (
            <Palette />
          ) : (
            <Outline key={active} />
          )}
        </Boundary>
      </Tabs>
    </aside>
  );
}
