import type { ReactNode } from "react";
import { KindIcon } from "../files/KindIcon";
import { fileName, folderOf } from "../files/paths";
import { usePipelines } from "../files/pipelines";
import type { Command } from "../state/commands";
import { Keys } from "../ui/Keys";
import { Prose } from "../ui/text";
import { attempt } from "../ui/toasts";
import { fileCommands } from "./commands";
import { openFile } from "./documents";
import mark from "./mark.svg";
import { recentFiles } from "./preferences";
import styles from "./Welcome.module.css";
import { workspace } from "./workspace";

export function Welcome(): ReactNode {
  const { files, isLoaded } = usePipelines();
  const recent = recentFiles().flatMap((path) => files.find((file) => file.path === path) ?? []);
  return (
    <section aria-label="Welcome" className={styles.page}>
      <div className={styles.column}>
        <header>
          <img src={mark} alt="" width={40} height={40} />
          <h2>{fileName(workspace().folder) || "Samovar"}</h2>
          <p>{workspace().folder}</p>
        </header>
        <div className={styles.cards}>
          <Card command={fileCommands.newTransformation} text="Read, change and write rows" />
          <Card command={fileCommands.newJob} text="Run tasks in order" />
          <Card command={fileCommands.open} text="A TOML or Kettle file" />
        </div>
        {recent.length > 0 && (
          <nav aria-label="Recent files" className={styles.recent}>
            <h3>Recent</h3>
            {recent.map(({ path, kind }) => (
              <button key={path} type="button" onClick={() => void attempt(() => openFile(path))}>
                <KindIcon kind={kind} />
                {fileName(path)}
                <span>{folderOf(path)}</span>
              </button>
            ))}
          </nav>
        )}
        {isLoaded && files.length === 0 && (
          <p>
            <Prose text="There are no pipelines here yet. For some to try, run `samovar samples` in this folder." />
          </p>
        )}
        <footer>
          <span>
            <Keys keys="Mod+K" /> Search
          </span>
          <span>
            <Keys keys="?" /> Shortcuts
          </span>
          <span>Samovar {workspace().version}</span>
        </footer>
      </div>
    </section>
  );
}

function Card({ command, text }: { command: Command; text: string }): ReactNode {
  return (
    <button type="button" aria-label={command.title} aria-description={text} onClick={() => void attempt(command.run)}>
      {command.icon && <command.icon aria-hidden />}
      <strong>{command.title}</strong>
      <span>{text}</span>
    </button>
  );
}
