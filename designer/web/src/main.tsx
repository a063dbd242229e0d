import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./theme.css";
import { createRoot } from "react-dom/client";
import { takeToken } from "./api/client";
import { App } from "./shell/App";
import { followServer } from "./shell/connection";
import { followDisk } from "./shell/disk";
import { receiveEdits } from "./shell/handover";
import { bindKeys } from "./shell/keyboard";
import { followTheme } from "./shell/preferences";
import { resumeSession } from "./shell/session";
import { Unstarted } from "./shell/Unstarted";
import { loadWorkspace } from "./shell/workspace";
import { followEdits } from "./state/analysis";
import { loadCatalog } from "./state/catalog";

async function start(): Promise<void> {
  followTheme();
  takeToken();
  await Promise.all([loadWorkspace(), loadCatalog()]);
  await receiveEdits();
  await resumeSession();
  followEdits();
  followDisk();
  followServer();
  bindKeys();
}

const root = createRoot(document.getElementById("root") ?? document.body);
start().then(
  () => root.render(<App />),
  (error: unknown) => root.render(<Unstarted error={error} />),
);
