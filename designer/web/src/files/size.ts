const UNITS = ["B", "kB", "MB", "GB", "TB"];

/** Such as `1.2 MB`. */
export function fileSize(bytes: number): string {
  const power = UNITS.findLastIndex((_, index) => index === 0 || bytes >= 0.9995 * 1000 ** index);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${UNITS[power]}`;
}
