import { useEffect, useRef, useState, type ReactNode } from "react";
import { Group, Panel, Separator, type PanelImperativeHandle } from "react-resizable-panels";
import styles from "./App.module.css";
import { prefer, usePreferences, type Sizes } from "./preferences";

interface SplitProps {
  name: keyof Sizes;
  edge: "left" | "right" | "bottom";
  /** In pixels, as all sizes here. */
  min: number;
  fold?: { size: number; isFolded: boolean; onChange: (isFolded: boolean) => void };
  side: ReactNode;
  children: ReactNode;
}

const CLIPPED = { overflow: "hidden", height: "100%" };

/** Puts a panel of a remembered size at one edge of its children. */
export function Split({ name, edge, min, fold, side, children }: SplitProps): ReactNode {
  const panel = useRef<PanelImperativeHandle>(null);
  const isFolded = fold?.isFolded ?? false;
  const [firstSize] = useState(fold?.isFolded ? fold.size : usePreferences.getState()[name]);
  const wasFolded = useRef(isFolded);
  useEffect(() => {
    if (wasFolded.current === isFolded) return;
    wasFolded.current = isFolded;
    if (isFolded) panel.current?.collapse();
    else if (panel.current?.isCollapsed()) panel.current.resize(usePreferences.getState()[name]);
  }, [isFolded, name]);

  const remember = (): void => {
    if (!panel.current) return;
    const isCollapsed = panel.current.isCollapsed();
    if (!isCollapsed) prefer({ [name]: Math.round(panel.current.getSize().inPixels) });
    if (isCollapsed !== wasFolded.current) fold?.onChange(isCollapsed);
  };

  const parts = [
    <Panel key="rest" id={`beside-${name}`} minSize={edge === "bottom" ? 120 : 240} style={CLIPPED}>
      {children}
    </Panel>,
    <Separator key="separator" aria-label={`Size of the ${name}`} className={styles.separator} disableDoubleClick />,
    <Panel
      key="side"
      id={name}
      panelRef={panel}
      defaultSize={firstSize}
      minSize={min}
      collapsible={fold !== undefined}
      collapsedSize={fold?.size}
      groupResizeBehavior="preserve-pixel-size"
      style={CLIPPED}
    >
      {side}
    </Panel>,
  ];
  return (
    <Group
      orientation={edge === "bottom" ? "vertical" : "horizontal"}
      // The panel has its new size only once it is drawn.
      onLayoutChanged={(_, { isUserInteraction }) => isUserInteraction && requestAnimationFrame(remember)}
    >
      {edge === "left" ? parts.toReversed() : parts}
    </Group>
  );
}
