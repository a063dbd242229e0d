// How lengths of time, moments and rates are written.

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const TIME = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** Such as `0.42 ms`, `1.25 s` or `3 min 5 s`. */
export function duration(seconds: number): string {
  const rounded = Number(seconds.toPrecision(3));
  if (rounded < 1) return `${Number((rounded * 1000).toFixed(2))} ms`;
  if (rounded < 60) return `${rounded} s`;
  const whole = Math.round(seconds);
  const [count, unit, part] = whole < 3600 ? [whole, "min", "s"] : [Math.round(whole / 60), "h", "min"];
  return `${Math.floor(count / 60)} ${unit}${count % 60 ? ` ${count % 60} ${part}` : ""}`;
}

/** As a stopwatch shows it, such as `1:05`. */
export function clock(seconds: number): string {
  const two = (count: number): string => String(Math.floor(count % 60)).padStart(2, "0");
  const minutes = seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${two(seconds / 60)}`;
  return `${minutes}:${two(seconds)}`;
}

/** Such as `1.25M`. */
export const short = (count: number): string => SHORT.format(count);

export const grouped = (count: number): string => count.toLocaleString("en");

export const timeOfDay = (milliseconds: number): string => TIME.format(milliseconds);

export const moment = (milliseconds: number): string => MOMENT.format(milliseconds);

/** The round lengths of time that an axis may have between its marks, in seconds. */
export const INTERVALS = [
  ...[1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1].flatMap((power) => [power, 2 * power, 5 * power]),
  ...[10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400, 604_800],
];

/** At most `most` round times after 0, up to `end`. */
export function ticks(end: number, most: number): number[] {
  const interval = INTERVALS.find((seconds) => end / seconds <= most) ?? end;
  return Array.from({ length: Math.floor(end / interval) + 1 }, (_, index) => index * interval);
}
