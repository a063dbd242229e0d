// The menu of whatever is selected on the canvas.

import * as icon from "lucide-react";
import type { Hop, Node, Note } from "../api/types";
import { calleeOf } from "../files/callee";
import { activeDrawing, portsOf } from "../model/edits";
import type { Point } from "../model/geometry";
import { AFTER, allWays, changeHop, findNode, hopRefusal } from "../model/hops";
import { nounOf, setFlag, startOf } from "../model/nodes";
import { showFields } from "../preview/showFields";
import { openFile } from "../shell/documents";
import { edit, select } from "../state/tabs";
import { inspect, showResults } from "../state/view";
import type { MenuItem } from "../ui/Menu";
import { toast } from "../ui/toasts";
import { addNote, askAndAdd } from "./adding";
import { arrangeCommands, viewCommands } from "./arranging";
import { pasteText } from "./clipboard";
import { drawingCommands as commands, isSelectionOff, loneNode, selection } from "./commands";
import { noteStyles } from "./noteStyles";
import { titleOf } from "./ways";

/** `at` is where on the drawing the menu was asked for. */
export function menuOfSelection(at: Point): MenuItem[] {
  const [{ nodes, hops, notes }, drawing, node] = [selection(), activeDrawing(), loneNode()];
  const note = drawing.notes.find(({ id }) => id === notes[0]);
  const hop = drawing.hops.find(({ id }) => id === hops[0]);
  const count = nodes.length + notes.length;
  if (count === 0) return hop && hops.length === 1 ? ofHop(hop, at) : hop ? ending() : ofCanvas(at);
  const arrange = { title: "Arrange", items: Object.values(arrangeCommands) };
  const own = count > 1 ? [arrange] : node ? ofNode(node) : note ? ofNote(note) : [];
  return [...own, "separator", commands.cut, commands.copy, commands.duplicate, "separator", ...ending()];
}

function ending(): MenuItem[] {
  const disable = { ...commands.disable, title: isSelectionOff() ? "Enable" : "Disable" };
  return [disable, commands.detach, commands.remove].filter((command) => command.enabled?.());
}

function ofCanvas(at: Point): MenuItem[] {
  return [
    { ...commands.add, title: `Add ${nounOf(activeDrawing().kind)}…`, run: () => askAndAdd(at) },
    { ...commands.note, run: () => addNote(at) },
    { ...commands.paste, run: async () => pasteText(await navigator.clipboard.readText(), at) },
    "separator",
    commands.selectAll,
    viewCommands.layout,
    viewCommands.fit,
    "separator",
    { title: "Properties", icon: icon.Settings2, run: () => select({}) },
  ];
}

function ofNode(node: Node): MenuItem[] {
  const drawing = activeDrawing();
  const { id } = node;
  const callee = calleeOf(drawing.kind, node);
  const ofKind: MenuItem[] =
    drawing.kind === "job"
      ? [
          {
            title: "Start the job here",
            icon: icon.Flag,
            enabled: () => startOf(drawing) !== id,
            run: () => edit(({ properties }) => (properties.start = id)),
          },
          either(node, "parallel", "Run the next entries", "One after another", "In parallel"),
        ]
      : [
          { title: "Preview", icon: icon.Table2, run: () => showResults("preview") },
          { title: "Show input and output fields", icon: icon.Columns3, run: () => showFields(id) },
          sending(node),
        ];
  return [
    commands.options,
    commands.rename,
    { title: "Edit description", icon: icon.Text, run: () => inspect(id, "description") },
    ...(callee ? [{ title: "Open its file", icon: icon.ArrowUpRight, run: () => openFile(callee) }] : []),
    "separator",
    commands.connect,
    ...ofKind,
  ];
}

function either(node: Node, key: "distribute" | "parallel", title: string, ...titles: [string, string]): MenuItem {
  const items = [false, true].map((on) => ({
    title: titles[on ? 1 : 0],
    checked: Boolean(node.options[key]) === on,
    run: () => edit((drawing) => setFlag(drawing, [node.id], key, on)),
  }));
  return { title, items };
}

const sending = (node: Node): MenuItem =>
  either(node, "distribute", "Send rows", "Copy to each next step", "Distribute in turn");

function ofHop(hop: Hop, at: Point): MenuItem[] {
  const drawing = activeDrawing();
  const [from, to] = [findNode(drawing, hop.from), findNode(drawing, hop.to)];
  if (!from || !to) return ending();
  const change = (to: Partial<Hop>) => (): void =>
    edit((drawing) => {
      const refusal = changeHop(drawing, hop.id, to, portsOf);
      if (refusal) toast(refusal, "warning");
    });
  const main = portsOf(from).outputs[0];
  const ways = allWays(drawing, from, to, portsOf).map((way) => ({
    title: titleOf(way),
    checked: way.input === hop.input && (way.output ?? main) === (hop.output ?? main),
    enabled: () => hopRefusal(drawing, { ...hop, ...way }, portsOf) === null,
    run: change(way),
  }));
  const turned = { from: to.id, to: from.id, input: hop.input === AFTER ? AFTER : (portsOf(from).inputs[0] ?? null) };
  const output = drawing.kind === "job" || hop.input === AFTER ? hop.output : (portsOf(to).outputs[0] ?? null);
  return [
    ...ways,
    "separator",
    {
      title: `Insert ${nounOf(drawing.kind)}…`,
      icon: icon.Plus,
      enabled: () => hop.input !== AFTER,
      run: () => askAndAdd(at, { into: hop.id }),
    },
    { title: "Reverse", icon: icon.ArrowLeftRight, run: change({ ...turned, output }) },
    ...(drawing.kind === "job" ? [] : [sending(from)]),
    "separator",
    ...ending(),
  ];
}

const ofNote = (note: Note): MenuItem[] => [{ ...commands.rename, title: "Edit text" }, ...noteStyles(note)];
