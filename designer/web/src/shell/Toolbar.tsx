import { Ellipsis, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { databaseCommands } from "../databases/commands";
import { documentCommands } from "../documents/commands";
import { RunButton } from "../runs/RunButton";
import type { Command } from "../state/commands";
import { useTabs } from "../state/tabs";
import { IconButton } from "../ui/Button";
import { Menu, type MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import styles from "./App.module.css";
import { Boundary } from "./Boundary";
import { editCommands, fileCommands, themeCommands, windowCommands } from "./commands";
import { usePreferences } from "./preferences";

export function CommandButton({ command }: { command: Command }): ReactNode {
  const isEnabled = useTabs(() => command.enabled?.() !== false);
  return (
    <IconButton
      icon={command.icon ?? Zap}
      label={command.title}
      keys={command.keys?.[0]}
      disabled={!isEnabled}
      onClick={() => void attempt(command.run)}
    />
  );
}

export function Toolbar(): ReactNode {
  const active = useTabs((tabs) => tabs.active);
  const theme = usePreferences((preferences) => preferences.theme);
  const { newTransformation, newJob, open, save, saveAs, properties, close } = fileCommands;
  const { search, sidebar, results, shortcuts } = windowCommands;
  const themes = Object.entries(themeCommands).map(([name, command]) => ({ ...command, checked: name === theme }));
  const rest: MenuItem[] = [
    ...[newTransformation, newJob, open, "separator" as const, saveAs, properties, close, "separator" as const],
    ...[search, sidebar, results, { title: "Theme", items: themes }, shortcuts],
  ];
  return (
    <div role="group" aria-label="Toolbar" className={styles.toolbar}>
      {active !== null && (
        <>
          <CommandButton command={editCommands.undo} />
          <CommandButton command={editCommands.redo} />
          <hr />
          <CommandButton command={documentCommands.showText} />
          <CommandButton command={databaseCommands.showSql} />
          <CommandButton command={save} />
          <hr />
          <Boundary name="Run" resetBy={active} fallback={() => null}>
            <RunButton />
          </Boundary>
        </>
      )}
      <Menu items={rest}>
        <IconButton icon={Ellipsis} label="Main menu" />
      </Menu>
    </div>
  );
}
