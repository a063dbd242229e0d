// The first lines of a data file, as they stand in it.

import { Binary, FileText } from "lucide-react";
import { useCallback, useMemo, useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { FileContent, GetContent } from "../api/types";
import { useReply } from "../api/useReply";
import { activeTab } from "../state/tabs";
import { Button, Spinner } from "../ui/Button";
import { Select } from "../ui/controls";
import { Dialog, showDialog } from "../ui/Dialog";
import { Empty, ErrorNotice, Notice } from "../ui/text";
import styles from "./files.module.css";
import { fileName } from "./paths";
import { fileSize } from "./size";

const COUNTS = [100, 1000, 10_000];
const ENCODINGS = [
  "UTF-8",
  "windows-1252",
  "ISO-8859-1",
  "UTF-16LE",
  "windows-1250",
  "windows-1251",
  "Shift_JIS",
  "GBK",
];

/** `path` is spelt as in an option of the active document. */
export async function showFileContent(path: string, encoding?: string): Promise<void> {
  const tab = activeTab();
  if (!tab) return;
  const request = { document: tab.document, choices: tab.choices, written: path };
  await showDialog((close) => <ContentDialog request={request} firstEncoding={encoding || "UTF-8"} onClose={close} />);
}

interface ContentDialogProps {
  request: Omit<GetContent, "encoding" | "lines">;
  firstEncoding: string;
  onClose: () => void;
}

function ContentDialog({ request, firstEncoding, onClose }: ContentDialogProps): ReactNode {
  const [encoding, setEncoding] = useState(firstEncoding);
  const [lines, setLines] = useState(100);
  const read = useCallback(
    (signal: AbortSignal) => call("content", { ...request, encoding, lines }, signal),
    [request, encoding, lines],
  );
  const { value: content, error, pending } = useReply(read);
  return (
    <Dialog
      title={`Content of ${fileName(content?.path ?? request.written)}`}
      width={920}
      height={600}
      onClose={onClose}
      actions={
        <>
          <p className={styles.remark}>{content && summary(content)}</p>
          {pending && <Spinner />}
          <Select
            aria-label="Encoding"
            className={styles.choice}
            value={encoding}
            onChange={(event) => setEncoding(event.target.value)}
          >
            {[...new Set([firstEncoding, ...ENCODINGS])].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
          <Select
            aria-label="Lines"
            className={styles.choice}
            value={lines}
            onChange={(event) => setLines(Number(event.target.value))}
          >
            {COUNTS.map((count) => (
              <option key={count} value={count}>
                {count.toLocaleString()} lines
              </option>
            ))}
          </Select>
          <Button autoFocus onClick={() => onClose()}>
            Close
          </Button>
        </>
      }
    >
      {error !== undefined && <ErrorNotice error={error} />}
      {content?.undecodableLine && (
        <Notice tone="warning">
          Line {content.undecodableLine} has bytes that are no text in {content.encoding}. Try another encoding, and set
          the one that fits in the step.
        </Notice>
      )}
      {content && <Lines content={content} />}
    </Dialog>
  );
}

function summary({ path, size, packing, encoding, lines, hasMore, isBinary }: FileContent): string {
  const count = `${hasMore ? "the first " : ""}${lines.length.toLocaleString()} ${lines.length === 1 ? "line" : "lines"}`;
  return [path, fileSize(size), packing, ...(isBinary ? [] : [encoding, count])].filter(Boolean).join(" · ");
}

function Lines({ content: { lines, isBinary } }: { content: FileContent }): ReactNode {
  const numbers = useMemo(() => lines.map((_, index) => index + 1).join("\n"), [lines]);
  if (isBinary) {
    return (
      <Empty icon={Binary} title="This is a binary file">
        It holds no lines of text. Get fields and the preview show what is in it.
      </Empty>
    );
  }
  if (lines.length === 0) return <Empty icon={FileText} title="The file is empty" />;
  return (
    <div role="region" aria-label="Lines of the file" tabIndex={0} className={styles.lines}>
      <pre aria-hidden>{numbers}</pre>
      <pre>{lines.join("\n")}</pre>
    </div>
  );
}
