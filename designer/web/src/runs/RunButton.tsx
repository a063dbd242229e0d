import type { ReactNode } from "react";

export const RunButton = (): ReactNode => null;
