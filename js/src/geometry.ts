// From shares of an axis to pixels, and finding points.

import type { Axis, Mark, Scene } from "./drawn";

const RING_PIXELS = 3;

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Point {
  row: number;
  x: number;
  y: number;
  isLeftOut?: boolean;
}

export const toX = (box: Box, share: number) => box.left + share * box.width;
export const toY = (box: Box, share: number) => box.top + (1 - share) * box.height;

// A buffer may start at any byte, and a typed array may not, so it is copied.
const bytes = (view: DataView) => view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength);
export const floats = (view?: DataView) =>
  new Float32Array(view ? (bytes(view) as ArrayBuffer) : new ArrayBuffer(0));

/** The multiples of 1, 2 or 5 times a power of ten, of which about `count` lie between the ends. */
export function roundTicks(from: number, to: number, count: number): number[] {
  const low = Math.min(from, to);
  const high = Math.max(from, to);
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  // Each digit serves up to its geometric mean with the next.
  const digit =
    [1, 2, 5][[2, 10, 50].findIndex((square) => ((high - low) / count / power) ** 2 < square)] ?? 10;
  const step = digit * power;
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(15)));
}

/** Each tick's share of the axis, and its label. */
export function axisTicks(axis: Axis, count: number): [number, string][] {
  const share = (value: number) => (value - axis.low) / (axis.high - axis.low);
  if (axis.bare && !axis.ticks.length) return [];
  if (axis.ticks.length) {
    const every = Math.ceil(axis.ticks.length / (2 * count));
    return axis.ticks.filter((_, at) => at % every === 0).map(([value, label]) => [share(value), label]);
  }
  const values = roundTicks(axis.low, axis.high, count);
  const largest = Math.max(...values.map(Math.abs));
  const label = (value: number) =>
    value && (largest >= 1e7 || largest < 1e-3) ? value.toExponential().replace("+", "") : String(value);
  return values.map((value) => [share(value), label(value).replace(/^-/, "−")]);
}

function markPoints(mark: Mark): Point[] {
  if (!mark.rows) return [];
  const x = floats(mark.x);
  const y = floats(mark.y);
  return Array.from(new Int32Array(bytes(mark.rows) as ArrayBuffer), (row, at) => ({
    row,
    x: x[at] ?? 0,
    y: y[at] ?? 0,
    isLeftOut: mark.name === "left-out",
  }));
}

/** The points that stand for rows of the data, from left to right. */
export const rowPoints = (scene: Scene) =>
  scene.marks.flatMap(markPoints).sort((a, b) => a.x - b.x || a.y - b.y);

/** The ring of a row that is left out wins over the points that it surrounds. */
export function nearest(points: Point[], box: Box, x: number, y: number, within = 12): Point | undefined {
  let best: Point | undefined;
  let least = within;
  for (const point of points) {
    const gap = Math.hypot((point.x - x) * box.width, (point.y - y) * box.height);
    const distance = point.isLeftOut ? gap - RING_PIXELS : gap;
    if (distance < least) {
      best = point;
      least = distance;
    }
  }
  return best;
}
