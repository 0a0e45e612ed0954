import { layout as dagre, Graph } from "@dagrejs/dagre";
import type { Pass, Step } from "./steps.ts";

/** Sizes in pixels, which graph.css draws to. */
const card = { width: 248, height: 58 };
const inset = 14;
const gap = 32;
const maxRows = 10;

interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  step: Step;
  x: number;
  y: number;
  /** For a group: the round or item on show, the grid that chooses it, and its steps. */
  inside?: { pass: Pass; picker?: Size & { cell: number }; level: Level };
}

/** Steps that stand side by side, and the lines between them. */
export interface Level extends Size {
  boxes: Box[];
  edges: { from: Step; to: Step; line: string }[];
}

/** Lays steps out from the top down. A group is as large as its one pass on show, however many it has. */
export function layOut(steps: Step[], shown: (group: Step) => Pass | undefined): Level {
  const sized = steps.map((step) => sizeUp(step, shown));
  const places = new Map(steps.map(({ id }, at) => [id, at]));
  const links = steps.flatMap(({ needs }, to) =>
    needs.flatMap((id): Link[] => {
      const from = places.get(id);
      return from === undefined ? [] : [[from, to]];
    }),
  );
  const { corners, lines, ...size } = arrange(
    sized.map(({ width, height }) => ({ width, height })),
    links,
  );
  return {
    ...size,
    boxes: sized.map((box, at) => ({ ...box, x: 0, y: 0, ...corners[at] })),
    edges: links.map(([from, to], at) => ({ from: steps[from] as Step, to: steps[to] as Step, line: lines[at] ?? "" })),
  };
}

/** Returns the steps on show, in the order of reading. */
export const stepsIn = ({ boxes }: Level): Step[] =>
  boxes.flatMap(({ step, inside }) => [step, ...(inside ? stepsIn(inside.level) : [])]);

function sizeUp(step: Step, shown: (group: Step) => Pass | undefined): Omit<Box, "x" | "y"> {
  const pass = shown(step);
  if (!pass) return { step, ...card };
  const level = layOut(pass.steps, shown);
  const picker = pass.number > 0 ? pickerOf(step.passes.length, level.width) : undefined;
  return {
    step,
    width: Math.max(card.width, level.width, picker?.width ?? 0) + 2 * inset,
    height: card.height + (picker ? picker.height + inset : 0) + level.height + inset,
    inside: { pass, picker, level },
  };
}

function pickerOf(passes: number, room: number) {
  const cell = passes > 27 ? 18 : 27;
  const columns = Math.max(Math.floor(Math.max(room, card.width) / cell), passes > 100 ? 20 : 0);
  return { cell, width: columns * cell, height: Math.min(Math.ceil(passes / columns), maxRows) * cell };
}

type Link = [from: number, to: number];
type Arrangement = Size & { corners: { x: number; y: number }[]; lines: string[] };

// A flow's state changes far more often than its shape.
const arranged = new Map<string, Arrangement>();

function arrange(sizes: Size[], links: Link[]): Arrangement {
  const shape = JSON.stringify([sizes, links]);
  if (arranged.size > 200) arranged.clear();
  const found = arranged.get(shape) ?? solve(sizes, links);
  arranged.set(shape, found);
  return found;
}

function solve(sizes: Size[], links: Link[]): Arrangement {
  if (sizes.length === 0) return { width: 0, height: 0, corners: [], lines: [] };
  const graph = new Graph().setGraph({ ranksep: gap, nodesep: 20, edgesep: 12, rankalign: "top" });
  for (const [at, size] of sizes.entries()) graph.setNode(`${at}`, { ...size });
  for (const [from, to] of links) graph.setEdge(`${from}`, `${to}`, {});
  dagre(graph, { disableOptimalOrderHeuristic: sizes.length > 60, useDynamic: false });

  const lines = links.map(([from, to]) => {
    const [source, target] = [graph.node(`${from}`), graph.node(`${to}`)];
    // Every other point lies in a row of steps. A line bends only between rows, and so crosses no step.
    const points: { x: number; y: number }[] = graph.edge(`${from}`, `${to}`).points.slice(1, -1);
    const stops = [...points.filter((_, at) => at % 2), { x: target.x, y: target.y - target.height / 2 }];
    const bends = stops.map(({ x, y }, at) => {
      const middle = y - gap / 2;
      return `V${y - gap}C${(stops[at - 1] ?? source).x} ${middle} ${x} ${middle - 6} ${x} ${y - 6}`;
    });
    return `M${source.x} ${source.y + source.height / 2}${bends.join("")}v5m-3.5 -4l3.5 4l3.5 -4`;
  });
  const corners = sizes.map(({ width, height }, at) => {
    const { x, y } = graph.node(`${at}`);
    return { x: x - width / 2, y: y - height / 2 };
  });
  const { width, height } = graph.graph() as Size;
  return { width, height, corners, lines };
}
