import type { ReactNode } from "react";
import { CallError } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice, Prose } from "../ui/text";
import mark from "./mark.svg";
import styles from "./Welcome.module.css";

const ADVICE =
  "Open the whole address that `samovar design` printed in the terminal. It ends in a token, which keeps others out " +
  "and is new at each start. Your unsaved edits will be there.";

/** In place of the window, when the server has not let the page in. */
export function Unstarted({ error }: { error: unknown }): ReactNode {
  const isRefused = error instanceof CallError && error.reason === "forbidden";
  return (
    <main className={styles.page}>
      <div className={styles.column}>
        <header>
          <img src={mark} alt="" width={40} height={40} />
          <h2>{isRefused ? "This address has no valid token" : "The designer cannot start"}</h2>
        </header>
        {isRefused ? (
          <p>
            <Prose text={ADVICE} />
          </p>
        ) : (
          <ErrorNotice error={error} />
        )}
        <div>
          <Button onClick={() => location.reload()}>Try again</Button>
        </div>
      </div>
    </main>
  );
}
