// The form of the selected step or entry, or else of the file.

import type { ReactNode } from "react";
import { selectedNode, useTab } from "../state/tabs";
import { FileForm } from "./FileForm";
import { NodeForm } from "./NodeForm";

export function Inspector(): ReactNode {
  const tab = useTab(({ id }) => id);
  const node = useTab(selectedNode);
  // Each gets a form of its own, so that nothing half typed can reach another.
  return node ? (
    <NodeForm key={`${tab} ${node.id} ${node.type}`} tab={tab} node={node} />
  ) : (
    <FileForm key={tab} tab={tab} />
  );
}
