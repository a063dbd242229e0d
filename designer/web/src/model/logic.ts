import type { Drawing } from "../api/types";

/** Whether two states of a drawing differ at most in positions and notes. Edits share what they leave alone. */
export function sameLogic(one: Drawing, other: Drawing): boolean {
  return (
    one.properties === other.properties &&
    one.hops === other.hops &&
    one.nodes.length === other.nodes.length &&
    one.nodes.every((node, index) => {
      const twin = other.nodes[index];
      return (
        node.id === twin?.id && node.name === twin.name && node.type === twin.type && node.options === twin.options
      );
    })
  );
}
