// The editor of scripts, expressions and SQL: small in a form, and large in a dialog.

import clsx from "clsx";
import { Maximize2, WandSparkles } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { selectedNode, useTab } from "../state/tabs";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { attempt } from "../ui/toasts";
import styles from "./CodeEditor.module.css";
import { insert } from "./completion";
import { convertStep } from "./convertStep";
import { PasteOffer } from "./PasteOffer";
import { Problems } from "./Problems";
import { Reference } from "./Reference";
import { useEditor, type CodeProps } from "./useEditor";

export function CodeEditor(props: CodeProps): ReactNode {
  const [isExpanded, expand] = useState(false);
  const { mount, view, pasted, forgetPasted } = useEditor(props, false);
  const step = useTab((tab) => (tab.document.drawing.kind === "transformation" ? selectedNode(tab)?.id : undefined));
  const isForeign = props.language === "javascript" || props.language === "java";
  return (
    <div className={styles.editor}>
      <div className={clsx(styles.frame, styles.small)} data-invalid={Boolean(props.problems?.length)}>
        <div ref={mount} className={styles.text} />
        <IconButton icon={Maximize2} label="Expand" className={styles.expand} onClick={() => expand(true)} />
      </div>
      {view && pasted && <PasteOffer code={props} view={view} pasted={pasted} onDone={forgetPasted} />}
      <Problems problems={props.problems} />
      {isForeign && step !== undefined && !props.readOnly && (
        <Button icon={WandSparkles} className={styles.convert} onClick={() => void attempt(() => convertStep(step))}>
          Turn the step into Rhai…
        </Button>
      )}
      {isExpanded && <Expanded code={props} onClose={() => expand(false)} />}
    </div>
  );
}

function Expanded({ code, onClose }: { code: CodeProps; onClose: () => void }): ReactNode {
  const { mount, view, pasted, forgetPasted } = useEditor({ ...code, id: undefined }, true);
  useEffect(() => {
    view?.dispatch({ selection: { anchor: view.state.doc.length } });
    view?.focus();
  }, [view]);
  const onInsert = (text: string, back: number): void => {
    if (!view || code.readOnly) return;
    insert(view, text, back, view.state.selection.main);
    view.focus();
  };
  const done = (
    <Button look="primary" onClick={onClose}>
      Done
    </Button>
  );
  return (
    <Dialog title={code.label} width={1120} height={720} actions={done} onClose={onClose}>
      <div className={styles.expanded}>
        <Reference language={code.language} fields={code.fields ?? []} onInsert={onInsert} />
        <div className={styles.editor}>
          <div className={clsx(styles.frame, styles.large)} data-invalid={Boolean(code.problems?.length)}>
            <div ref={mount} className={styles.text} />
          </div>
          {view && pasted && <PasteOffer code={code} view={view} pasted={pasted} onDone={forgetPasted} />}
          <Problems problems={code.problems} />
        </div>
      </div>
    </Dialog>
  );
}
