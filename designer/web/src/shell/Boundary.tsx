import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { problemOf } from "../state/analysis";
import { Button } from "../ui/Button";
import { Empty } from "../ui/text";

interface Props {
  /** The part, as in "The canvas cannot be shown". */
  name: string;
  /** When this is another value, the part is tried again. */
  resetBy?: unknown;
  /** In place of the usual message. */
  fallback?: (message: string, retry: () => void) => ReactNode;
  children: ReactNode;
}

interface State {
  fault: string | null;
}

/** Keeps a fault in one part of the window from the others. The edits are in no part, and so outlive it. */
export class Boundary extends Component<Props, State> {
  override state: State = { fault: null };

  static getDerivedStateFromError(error: unknown): State {
    return { fault: problemOf(error).message };
  }

  override componentDidCatch(error: unknown): void {
    reportError(error);
  }

  override componentDidUpdate(before: Props, was: State): void {
    if (was.fault !== null && before.resetBy !== this.props.resetBy) this.setState({ fault: null });
  }

  override render(): ReactNode {
    const { name, fallback, children } = this.props;
    const { fault } = this.state;
    if (fault === null) return children;
    const retry = (): void => this.setState({ fault: null });
    if (fallback) return fallback(fault, retry);
    return (
      <Empty icon={CircleAlert} title={`${name} cannot be shown`}>
        <p role="alert">This is a fault in Samovar, and your edits are safe: {fault}</p>
        <Button onClick={retry}>Try again</Button>
      </Empty>
    );
  }
}
