// Turns the few counts that are kept of each step into rows per second on one axis of time.

import type { RunPhase } from "../api/types";

/** Seconds into the run, and the rows by then. */
type Count = [at: number, rows: number];

/** From the step's start to its end, or to now. Neither the times nor the rows ever fall. */
export function countsOf({ start, seconds, rows }: RunPhase): Count[] {
  const total = Math.max(rows?.read ?? 0, rows?.written ?? 0);
  // The sample that has all rows is taken after the step has ended.
  const samples = rows?.samples.filter(([at, count]) => at > start && count < total) ?? [];
  return [[start, 0], ...samples, [Math.max(start + seconds, samples.at(-1)?.[0] ?? 0), total]];
}

/** The rows by a time, if they came evenly between two counts. */
function rowsAt(counts: Count[], time: number): number {
  const next = counts.findIndex(([at]) => at > time);
  const [before, after] = [counts[next - 1], counts[next]];
  if (!after) return counts.at(-1)?.[1] ?? 0;
  if (!before) return 0;
  return before[1] + ((after[1] - before[1]) * (time - before[0])) / (after[0] - before[0]);
}

/** The middles of `slices` equal slices of the time since the first step began, and for each step its rate in those where it ran. */
export function rates(steps: Count[][], slices: number): { times: number[]; series: (number | null)[][] } {
  const from = Math.min(...steps.map((counts) => counts[0]?.[0] ?? 0));
  const to = Math.max(...steps.map((counts) => counts.at(-1)?.[0] ?? 0));
  const length = Math.max(to - from, 1e-6) / slices;
  const starts = steps.length > 0 ? Array.from({ length: slices }, (_, slice) => from + slice * length) : [];
  const series = steps.map((counts) => {
    const [first, last] = [counts[0]?.[0] ?? 0, counts.at(-1)?.[0] ?? 0];
    return starts.map((start, slice) => {
      const end = starts[slice + 1] ?? Infinity;
      if (end < first || start > last) return null;
      return (rowsAt(counts, end) - (slice === 0 ? 0 : rowsAt(counts, start))) / length;
    });
  });
  return { times: starts.map((start) => start - from + length / 2), series };
}

/** The top of the scale. A brief burst, as from a small source, may pass it rather than flatten all other lines. */
export function ceiling(series: (number | null | undefined)[][]): number {
  const sorted = series.map((line) => line.map((rate) => rate ?? 0).sort((one, other) => other - one));
  const highest = Math.max(0, ...sorted.map((line) => line[0] ?? 0));
  const lasting = Math.max(0, ...sorted.map((line) => line[Math.floor(line.length / 20)] ?? 0));
  return (lasting > 0 && highest > 4 * lasting ? 1.5 * lasting : 1.08 * highest) || 1;
}
