// The transformations and jobs of the folder and of the repository.

import { create } from "zustand";
import { call, CallError } from "../api/client";
import type { PipelineFile } from "../api/types";
import { workspace } from "../shell/workspace";
import { isStored } from "./paths";

interface Pipelines {
  files: PipelineFile[];
  isLoaded: boolean;
  isCut: boolean;
  folderError?: unknown;
  repositoryError?: unknown;
}

export const usePipelines = create<Pipelines>(() => ({ files: [], isLoaded: false, isCut: false }));

/** Lists one of the two places, with one call under way at a time. */
function lister(stored: boolean): () => Promise<void> {
  const errorKey = stored ? "repositoryError" : "folderError";
  let [isBusy, isDue] = [false, false];
  return async () => {
    isDue = true;
    if (isBusy) return;
    for (isBusy = true; isDue;) {
      isDue = false;
      try {
        const { files, isCut } = await call("pipelines", { stored });
        const others = usePipelines.getState().files.filter(({ path }) => isStored(path) !== stored);
        const facts = stored ? {} : { isCut, isLoaded: true };
        usePipelines.setState({ files: [...others, ...files], [errorKey]: undefined, ...facts });
      } catch (error) {
        // A server that is gone has a banner of its own.
        if (!(error instanceof CallError && error.reason !== "invalid")) usePipelines.setState({ [errorKey]: error });
      }
    }
    isBusy = false;
  };
}

const [listFolder, listRepository] = [lister(false), lister(true)];

export async function refreshPipelines(): Promise<void> {
  await Promise.all([listFolder(), workspace().hasRepository && listRepository()]);
}
