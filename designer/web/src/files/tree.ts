// From a list of files to the rows of their tree.

import type { Kind, PipelineFile } from "../api/types";

export interface Branch {
  path: string;
  name: string;
  /** A folder has none. */
  kind?: Kind;
  children: Branch[];
}

export interface TreeRow extends Branch {
  level: number;
  isOpen: boolean;
}

/** The path of the repository's branch. */
export const REPOSITORY = "repo:";

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function treeOf(files: PipelineFile[]): Branch[] {
  const top: Branch = { path: "", name: "", children: [] };
  const folders = new Map([["", top]]);
  const add = (path: string, kind?: Kind): Branch => {
    const cut = path.lastIndexOf("/");
    const above = path.slice(0, Math.max(cut, 0));
    const branch = { path, name: path === REPOSITORY ? "Repository" : path.slice(cut + 1), kind, children: [] };
    (folders.get(above) ?? add(above)).children.push(branch);
    if (!kind) folders.set(path, branch);
    return branch;
  };
  files.forEach(({ path, kind }) => add(path, kind));
  const rank = ({ path, kind }: Branch): number => (path === REPOSITORY ? 2 : kind ? 1 : 0);
  for (const { children } of folders.values()) {
    children.sort((one, other) => rank(one) - rank(other) || byName(one.name, other.name));
  }
  return top.children;
}

export function rowsOf(branches: Branch[], isOpen: (path: string) => boolean, level = 1): TreeRow[] {
  return branches.flatMap((branch) => {
    const row = { ...branch, level, isOpen: !branch.kind && isOpen(branch.path) };
    return row.isOpen ? [row, ...rowsOf(branch.children, isOpen, level + 1)] : row;
  });
}
