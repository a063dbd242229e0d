/** The items that hold each word of the query, the best first: by the whole title, its start, a part, and other words. */
export function ranked<T extends { title: string; also?: string }>(
  items: T[],
  query: string,
): { item: T; index: number; score: number }[] {
  const wanted = query.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const scored = items.flatMap((item, index) => {
    const title = item.title.toLowerCase();
    const all = `${title} ${item.also?.toLowerCase() ?? ""}`;
    if (!words.every((word) => all.includes(word))) return [];
    const score = [title === wanted, title.startsWith(wanted), words.every((word) => title.includes(word))];
    return { item, index, score: score.filter(Boolean).length };
  });
  return scored.sort((one, other) => other.score - one.score);
}
