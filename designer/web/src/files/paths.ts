// Paths as the server spells them: with `/` between the names, and `repo:/` before those of the repository.

export const STORED = "repo:/";

export const isStored = (path: string): boolean => path.startsWith(STORED);

export const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const joined = (folder: string, name: string): string => `${folder.replace(/\/$/, "")}/${name}`;

const stem = (path: string): string => path.replace(/(\.job)?\.[^./]*$/, "");

/** `path`, or the same with the lowest number that gives one which is not taken. */
export function freePath(path: string, taken: string[]): string {
  const known = new Set(taken.map((other) => other.toLowerCase()));
  let free = path;
  for (let number = 2; known.has(free.toLowerCase()); number++) {
    free = `${stem(path)}-${number}${path.slice(stem(path).length)}`;
  }
  return free;
}

/** Where `samovar convert` would write a Kettle file. A job gives way to a transformation of its name among `files`. */
export function twinPath(path: string, files: string[]): string {
  const hasNamesake = /\.kjb$/i.test(path) && files.includes(path.replace(/kjb$/i, "ktr"));
  return path.replace(/\.[^./]*$/, hasNamesake ? ".job.toml" : ".toml");
}

/** The path of the TOML file that a user's words name. It throws if they name none. */
export function savedPath(typed: string, stored: boolean): string {
  const path = typed.trim().replaceAll("\\", "/");
  const names = path.split("/").filter((name) => name !== "" && name !== ".");
  if (names.length === 0 || path.endsWith("/")) throw new Error("give the file a name");
  if (names.includes("..") || (path.startsWith("/") && !stored) || /^[a-z]+:\//i.test(path)) {
    throw new Error("write the path from the top of the folder, such as `etl/load.toml`");
  }
  if (names.some((name) => name.startsWith("."))) throw new Error("a name that starts with a dot would be hidden");
  const whole = names.join("/").replace(/\.(ktr|kjb)$/i, "");
  return (stored ? STORED : "") + (/\.toml$/i.test(whole) ? whole : `${whole}.toml`);
}
