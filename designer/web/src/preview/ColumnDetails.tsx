// What a previewed column holds, and where it comes from.

import type { ReactNode } from "react";
import type { Column } from "../api/types";
import { counted } from "../ui/counts";
import styles from "./ColumnDetails.module.css";
import { Lineage } from "./Lineage";
import { TypeMark, typeTitle } from "./TypeMark";

/** It is 0% or 100% only if that is exact. */
export function nullShare({ nulls, values }: Column): string {
  const percent = Math.round((100 * nulls) / Math.max(1, values.length));
  if (percent === 0 && nulls > 0) return "<1%";
  return percent === 100 && nulls < values.length ? ">99%" : `${percent}%`;
}

export function ColumnDetails(props: { node: string; output: string | null; column: Column }): ReactNode {
  const { field, values, distinct, histogram } = props.column;
  const most = Math.max(...histogram.map(({ count }) => count));
  return (
    <div className={styles.details}>
      <section>
        <h2>
          <TypeMark type={field.type} /> {field.name}
        </h2>
        <p>
          {typeTitle(field.type)} {typeof field.format.mask === "string" && <code>{field.format.mask}</code>}
        </p>
        <p>
          {distinct.toLocaleString("en")} distinct and {nullShare(props.column)} null, in{" "}
          {counted(values.length, "row")}
        </p>
        <ul className={styles.bars} aria-label="Histogram">
          {histogram.map(({ label, count }, index) => (
            <li key={index}>
              <i style={{ width: `${(100 * count) / most}%` }} />
              <span>{label}</span> <span>{count.toLocaleString("en")}</span>
            </li>
          ))}
        </ul>
      </section>
      <section>
        <h3>Where it comes from</h3>
        <Lineage node={props.node} output={props.output} field={field.name} />
      </section>
    </div>
  );
}
