const SPELLINGS = new Map(
  ["SQL", "URL", "XML", "CSV", "JSON", "HTTP", "MiB"].map((word) => [word.toLowerCase(), word]),
);

/** A key as a label, such as "SQL field" for `sql-field`. */
export function inWords(key: string): string {
  const words = key.split(/[-_]/).map((word) => SPELLINGS.get(word) ?? word);
  return words.join(" ").replace(/^./, (letter) => letter.toUpperCase());
}

/** A doc comment without the line breaks within its paragraphs. */
export const unwrapped = (about: string): string => about.replace(/(?<!\n)\n(?![\n-])/g, " ");
