import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useAnalysis } from "../state/analysis";
import { useDrawing } from "../state/tabs";
import { IconButton } from "../ui/Button";
import { Select } from "../ui/controls";
import { attempt } from "../ui/toasts";
import { connectionsOf, findName } from "./connections";
import styles from "./databases.module.css";
import { editConnection } from "./editConnection";

interface Props {
  id?: string;
  value: string | undefined;
  onChange: (name: string) => void;
}

export function ConnectionPicker({ id, value = "", onChange }: Props): ReactNode {
  const own = [...connectionsOf(useDrawing()).keys()];
  const shared = useAnalysis().connections.filter((name) => findName(own, name) === undefined);
  const chosen = findName([...own, ...shared], value);
  const options = (names: string[]): ReactNode =>
    names.map((name) => (
      <option key={name} value={name}>
        {name}
      </option>
    ));
  const add = async (): Promise<void> => {
    // A step that names a connection which is missing most likely wants that one.
    const name = await editConnection(chosen === undefined && value !== "" ? value : undefined);
    if (name !== undefined) onChange(name);
  };
  return (
    <div className={styles.line}>
      <Select
        id={id}
        aria-label={id === undefined ? "Connection" : undefined}
        value={chosen ?? value}
        onChange={(event) => onChange(event.target.value)}
      >
        {chosen === undefined && <option value={value}>{value || "Choose a connection"}</option>}
        {options(own)}
        {shared.length > 0 && <optgroup label="Of the project">{options(shared)}</optgroup>}
      </Select>
      <IconButton
        icon={Pencil}
        label="Edit connection"
        disabled={chosen === undefined}
        onClick={() => void attempt(() => editConnection(chosen))}
      />
      <IconButton icon={Plus} label="New connection" onClick={() => void attempt(add)} />
    </div>
  );
}
