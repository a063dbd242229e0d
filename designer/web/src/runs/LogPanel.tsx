// A run's log. It follows the last line until the user scrolls away from that.

import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ArrowDownToLine, Copy, ScrollText } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState, type ReactNode, type UIEvent } from "react";
import type { LogLevel, RunProgress } from "../api/types";
import { Button, IconButton } from "../ui/Button";
import { Input, Select } from "../ui/controls";
import { Empty } from "../ui/text";
import { attempt, toast } from "../ui/toasts";
import { timeOfDay } from "./figures";
import styles from "./LogPanel.module.css";
import { asText, LEVELS, logRows, type LogRow } from "./logRows";
import { RunPanel, StatusLine } from "./RunPanel";

const ROW_HEIGHT = 20;
const MAX_SOURCE_CHARACTERS = 28;
const FILTERS: Record<LogLevel, string> = {
  error: "Errors",
  warning: "Up to warnings",
  info: "Up to info",
  detail: "Up to detail",
  debug: "All levels",
};

function Log({ shown }: { shown: RunProgress }): ReactNode {
  const [text, setText] = useState("");
  const [level, setLevel] = useState<LogLevel>("debug");
  const rows = useMemo(() => logRows(shown.log, level, text), [shown.log, level, text]);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(asText(rows));
    toast("The log is copied.", "success");
  };
  return (
    <>
      <StatusLine shown={shown}>
        <Input
          type="search"
          aria-label="Filter the log"
          placeholder="Filter"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Select aria-label="Levels shown" value={level} onChange={({ target }) => setLevel(target.value as LogLevel)}>
          {LEVELS.toReversed().map((most) => (
            <option key={most} value={most}>
              {FILTERS[most]}
            </option>
          ))}
        </Select>
        <IconButton icon={Copy} label="Copy the log" disabled={rows.length === 0} onClick={() => void attempt(copy)} />
      </StatusLine>
      {rows.length > 0 ? (
        <Rows key={`${level} ${text}`} rows={rows} />
      ) : (
        <Empty icon={ScrollText} title={shown.log.length > 0 ? "No line matches" : "Nothing is logged"} />
      )}
    </>
  );
}

function Rows({ rows }: { rows: LogRow[] }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [follows, setFollows] = useState(true);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: 4,
    paddingEnd: 4,
    overscan: 12,
  });
  const [height, lastTop] = [list.getTotalSize(), useRef(0)];
  useLayoutEffect(() => {
    if (follows) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [follows, height]);
  // The end also moves away by itself as lines come, so only a move upwards is the user's.
  const onScroll = ({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent): void => {
    if (scrollHeight - scrollTop - clientHeight < ROW_HEIGHT) setFollows(true);
    else if (scrollTop < lastTop.current) setFollows(false);
    lastTop.current = scrollTop;
  };
  const longest = useMemo(() => rows.reduce((most, { line }) => Math.max(most, line?.source.length ?? 0), 0), [rows]);
  const width = `${Math.min(longest, MAX_SOURCE_CHARACTERS)}ch`;

  return (
    <div className={styles.frame}>
      <div
        ref={scroller}
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        className={styles.log}
        onScroll={onScroll}
      >
        <div style={{ height }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const { line, leads, text } = rows[index] ?? {};
            const lead = leads ? line : undefined;
            return (
              <div
                key={index}
                ref={list.measureElement}
                data-index={index}
                className={clsx(styles.row, styles[line?.level ?? "gap"])}
                style={{ top: start }}
              >
                <span className={styles.time}>{lead && timeOfDay(lead.time)}</span>
                <span className={styles.source} style={{ width }} title={lead?.source}>
                  {lead?.source}
                </span>
                <span>{text}</span>
              </div>
            );
          })}
        </div>
      </div>
      {!follows && (
        <Button icon={ArrowDownToLine} className={styles.follow} onClick={() => setFollows(true)}>
          To the end
        </Button>
      )}
    </div>
  );
}

export function LogPanel(): ReactNode {
  return <RunPanel icon={ScrollText} promise="its log" content={Log} />;
}
