// The window: the sidebar, the bar of tabs, and the active document with its inspector and results.

import { Tooltip } from "radix-ui";
import { useEffect, type ReactNode } from "react";
import { Canvas } from "../canvas/Canvas";
import { fileName } from "../files/paths";
import { Inspector } from "../forms/Inspector";
import { isDirty, useTab, useTabs } from "../state/tabs";
import { showResults, useView } from "../state/view";
import { closeDialogs, Dialog, Dialogs } from "../ui/Dialog";
import { Toasts } from "../ui/toasts";
import styles from "./App.module.css";
import { DocumentBanners, ServerBanner } from "./Banners";
import { Boundary } from "./Boundary";
import { DocumentTabs } from "./DocumentTabs";
import { Results, toggleResults } from "./Results";
import { useSide } from "./side";
import { Sidebar } from "./Sidebar";
import { Split } from "./Split";
import { Toolbar } from "./Toolbar";
import { Welcome } from "./Welcome";
import { workspace } from "./workspace";

/** That of the results' bar of tabs, which stays. */
const FOLDED_RESULTS = 37;

export function App(): ReactNode {
  const active = useTabs((tabs) => tabs.active);
  const isShown = useSide((side) => side.isShown);
  const fold = { size: 0, isFolded: !isShown, onChange: (to: boolean) => useSide.setState({ isShown: !to }) };
  return (
    <Tooltip.Provider delayDuration={450}>
      <Title />
      <Boundary name="The window">
        <Split name="sidebar" edge="left" min={200} fold={fold} side={isShown && <Sidebar />}>
          <main className={styles.main}>
            <header className={styles.top}>
              <DocumentTabs />
              <Toolbar />
            </header>
            <ServerBanner />
            {active === null ? <Welcome /> : <Workbench id={active} />}
          </main>
        </Split>
      </Boundary>
      <Boundary name="The dialog" fallback={brokenDialog}>
        <Dialogs />
      </Boundary>
      <Toasts />
    </Tooltip.Provider>
  );
}

function Workbench({ id }: { id: string }): ReactNode {
  const isFolded = useView((view) => view.results === null);
  const fold = {
    size: FOLDED_RESULTS,
    isFolded,
    onChange: (to: boolean) => (to ? showResults(null) : toggleResults()),
  };
  const inspector = (
    <Part key={id} name="The inspector" region="Inspector">
      <Inspector />
    </Part>
  );
  return (
    <>
      <DocumentBanners />
      <div className={styles.workbench}>
        <Split name="inspector" edge="right" min={300} side={inspector}>
          <Split name="results" edge="bottom" min={120} fold={fold} side={<Results />}>
            <Part key={id} name="The canvas">
              <Canvas />
            </Part>
          </Split>
        </Split>
      </div>
    </>
  );
}

/** A part that has failed is tried again after each edit and each change of the selection. */
function Part({ name, region, children }: { name: string; region?: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={region} className={styles.part}>
      <Boundary name={name} resetBy={useTab((tab) => tab)}>
        {children}
      </Boundary>
    </section>
  );
}

function brokenDialog(message: string, retry: () => void): ReactNode {
  const close = (): void => {
    closeDialogs();
    retry();
  };
  return (
    <Dialog title="The dialog cannot be shown" onClose={close}>
      <p role="alert">This is a fault in Samovar, and your edits are safe: {message}</p>
    </Dialog>
  );
}

function Title(): ReactNode {
  const file = useTab((tab) => (isDirty(tab) ? "• " : "") + fileName(tab.document.path));
  useEffect(() => {
    document.title = [file, fileName(workspace().folder), "Samovar"].filter(Boolean).join(" – ");
  }, [file]);
  return null;
}
