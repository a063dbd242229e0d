// Which hops a drawing can take, and the edits that make and unmake them.

import type { Drawing, Hop, Node } from "../api/types";

/** What a hop carries, and where it ends. */
export type Way = Pick<Hop, "output" | "input">;

/** Where hops can leave and reach a node. */
export interface Ports {
  /** The main one first, which is null if it has no name. */
  outputs: (string | null)[];
  /** Null stands for the main one. */
  inputs: (string | null)[];
}

export type PortsOf = (node: Node) => Ports;

export const ERRORS = "errors";
export const AFTER = "after";
export const ENTRY_PORTS: Ports = { outputs: ["on-success", "on-failure", "always"], inputs: [null] };

export const findNode = (drawing: Drawing, id: string): Node | undefined =>
  drawing.nodes.find((node) => node.id === id);

/** Whether enabled hops lead from one node to another. */
export function reaches(hops: Hop[], from: string, to: string): boolean {
  const leaving = Map.groupBy(hops, (hop) => hop.from);
  const reached = new Set([from]);
  for (const id of reached) for (const hop of leaving.get(id) ?? []) if (!hop.disabled) reached.add(hop.to);
  return reached.has(to);
}

/** Why the drawing cannot have this hop, in place of any with the same id. Null if it can. */
export function hopRefusal(drawing: Drawing, hop: Hop, portsOf: PortsOf): string | null {
  const [from, to] = [findNode(drawing, hop.from), findNode(drawing, hop.to)];
  if (!from || !to) return "one end of the hop is gone";
  const others = drawing.hops.filter(({ id }) => id !== hop.id);
  const main = portsOf(from).outputs[0];
  const isTwin = (other: Hop): boolean =>
    other.from === hop.from &&
    other.to === hop.to &&
    other.input === hop.input &&
    (other.output ?? main) === (hop.output ?? main);
  if (others.some(isTwin)) return `there is already such a hop from \`${from.name}\` to \`${to.name}\``;
  if (drawing.kind === "job" || hop.disabled) return null;
  if (reaches(others, hop.to, hop.from)) return `that would make a loop: \`${to.name}\` comes before \`${from.name}\``;
  if (hop.input !== AFTER && !portsOf(to).inputs.includes(hop.input)) return `\`${to.name}\` takes no rows`;
  return null;
}

export function newHop(from: string, to: string, way: Way): Hop {
  return { id: crypto.randomUUID(), from, output: way.output, to, input: way.input, disabled: false };
}

/** All that a hop between two nodes could be, in a fixed order. Some may be refused. */
export function allWays(drawing: Drawing, from: Node, to: Node, portsOf: PortsOf): Way[] {
  const ways = portsOf(from).outputs.flatMap((output) => portsOf(to).inputs.map((input) => ({ output, input })));
  return drawing.kind === "job" ? ways : [...ways, { output: null, input: AFTER }];
}

/** The ways that a new hop can take, the likeliest first: outputs and inputs that have no hop yet. */
export function openWays(drawing: Drawing, from: Node, to: Node, portsOf: PortsOf): Way[] {
  const main = portsOf(from).outputs[0];
  const leaving = drawing.hops.filter((hop) => hop.from === from.id && hop.input !== AFTER);
  const arriving = drawing.hops.filter((hop) => hop.to === to.id);
  const cost = ({ output, input }: Way): number =>
    (input === AFTER ? 8 : 0) +
    (output === ERRORS || output === "always" ? 4 : 0) +
    (leaving.some((hop) => (hop.output ?? main) === output) ? 2 : 0) +
    (arriving.some((hop) => hop.input === input) ? 1 : 0);
  return allWays(drawing, from, to, portsOf)
    .filter((way) => hopRefusal(drawing, newHop(from.id, to.id, way), portsOf) === null)
    .sort((one, other) => cost(one) - cost(other));
}

/** Takes out of `distribute` lists the steps that no longer read from their owner, which planning would refuse. */
export function tidyDistribution(drawing: Drawing): void {
  for (const { id, options } of drawing.nodes) {
    const order = options.distribute;
    if (!Array.isArray(order)) continue;
    const receivers = drawing.hops
      .filter((hop) => hop.from === id && !hop.disabled && hop.input !== AFTER)
      .filter((hop) => findNode(drawing, hop.to)?.options.disabled !== true);
    const left = order.filter((receiver) => receivers.some(({ to }) => to === receiver));
    if (left.length < order.length) options.distribute = left.length ? left : true;
  }
}

export function removeHops(drawing: Drawing, isDoomed: (hop: Hop) => boolean): void {
  if (drawing.hops.some(isDoomed)) drawing.hops = drawing.hops.filter((hop) => !isDoomed(hop));
  tidyDistribution(drawing);
}

/** Gives one receiver's turn in a `distribute` list to another. */
function handOverTurn(sender: Node | undefined, from: string, to: string): void {
  const order = sender?.options.distribute;
  if (Array.isArray(order) && order.includes(from) && !order.includes(to)) order.splice(order.indexOf(from), 0, to);
}

/** Whether a node can be put into a hop: it has no hops yet, and rows can pass through it. */
export function canSplit(drawing: Drawing, hop: Hop, node: Node, portsOf: PortsOf): boolean {
  const isFree = !drawing.hops.some(({ from, to }) => from === node.id || to === node.id);
  return isFree && hop.input !== AFTER && portsOf(node).inputs.length > 0;
}

/** Leads a hop through a node. Its halves take its place in the list, which is the order of rows and of entries. */
export function splitHop(drawing: Drawing, id: string, node: Node, portsOf: PortsOf): void {
  const hop = drawing.hops.find((hop) => hop.id === id);
  if (!hop || !canSplit(drawing, hop, node, portsOf)) return;
  const { inputs, outputs } = portsOf(node);
  const first = {
    ...newHop(hop.from, node.id, { output: hop.output, input: inputs[0] ?? null }),
    disabled: hop.disabled,
  };
  const second = { ...hop, from: node.id, output: outputs[0] ?? null };
  drawing.hops.splice(drawing.hops.indexOf(hop), 1, first, second);
  handOverTurn(findNode(drawing, first.from), second.to, node.id);
  tidyDistribution(drawing);
}

/** Takes a node's hops away. If it stood in a plain chain, its neighbours are joined. */
export function detach(drawing: Drawing, id: string, portsOf: PortsOf): void {
  const [before, ...moreBefore] = drawing.hops.filter(({ to }) => to === id);
  const [after, ...moreAfter] = drawing.hops.filter(({ from }) => from === id);
  if (before && after && moreBefore.length + moreAfter.length === 0 && before.from !== after.to) {
    const disabled = before.disabled || after.disabled;
    const bridge = { ...newHop(before.from, after.to, { output: before.output, input: after.input }), disabled };
    const carriesRows = before.input !== AFTER && after.input !== AFTER && after.output !== ERRORS;
    if (carriesRows && hopRefusal(drawing, bridge, portsOf) === null) {
      // A job orders hops by where they leave, and a transformation by where they arrive.
      drawing.hops.splice(drawing.hops.indexOf(drawing.kind === "job" ? before : after), 0, bridge);
      handOverTurn(findNode(drawing, bridge.from), id, bridge.to);
    }
  }
  removeHops(drawing, ({ from, to }) => from === id || to === id);
}

/** Changes a hop, or gives the reason why not. */
export function changeHop(drawing: Drawing, id: string, change: Partial<Hop>, portsOf: PortsOf): string | null {
  const hop = drawing.hops.find((hop) => hop.id === id);
  const to = hop && findNode(drawing, hop.to);
  if (!hop || !to) return null;
  const changed = { ...hop, ...change };
  const { inputs } = portsOf(to);
  // A file does not say which input a disabled hop had.
  if (hop.disabled && !changed.disabled && changed.input === null && !inputs.includes(null)) {
    const isFree = (input: string | null): boolean => !drawing.hops.some((at) => at.to === to.id && at.input === input);
    changed.input = inputs.find(isFree) ?? null;
  }
  const refusal = hopRefusal(drawing, changed, portsOf);
  if (refusal === null) Object.assign(hop, changed);
  tidyDistribution(drawing);
  return refusal;
}
