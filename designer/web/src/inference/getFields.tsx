// Get Fields from a file: the step's reader looks at it, and the user settles what it cannot tell.

import { activeTab, editNode } from "../state/tabs";
import { showDialog } from "../ui/Dialog";
import { FieldsDialog, type Proposal } from "./FieldsDialog";

export async function getFieldsFromFile(nodeId: string): Promise<void> {
  const tab = activeTab();
  const node = tab?.document.drawing.nodes.find(({ id }) => id === nodeId);
  if (!tab || !node) return;
  const proposal = await showDialog<Proposal>((close) => <FieldsDialog tab={tab} node={node} close={close} />);
  if (proposal && activeTab()?.id === tab.id) editNode(nodeId, (edited) => Object.assign(edited, proposal));
}
