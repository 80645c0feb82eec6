// A live plot's axes hold still while its picture fits them, so that what moves is the picture.

import type { Axis, Scene } from "./drawn";
import { floats } from "./geometry";

const LEAST_FILLED = 0.25; // of an axis, below which the picture would be lost in it
const HEADROOM = 0.15; // that an axis gains as it grows, so that it need not grow at every step
const SLACK = 0.035; // an axis has a margin of its own, which the picture may use

/** Ticks with names belong to their places, so these must agree. */
function isAlike(own: Axis, before: Axis): boolean {
  if (own.given || before.given || own.label !== before.label) return false;
  if (!own.ticks.length) return !before.ticks.length;
  const names = new Map(before.ticks);
  return own.ticks.every(([place, name]) => names.get(place) === name);
}

export function heldAxis(own: Axis, before: Axis): Axis {
  if (!isAlike(own, before)) return own;
  const span = own.high - own.low;
  const isBelow = own.low + SLACK * span < before.low;
  const isAbove = own.high - SLACK * span > before.high;
  const low = isBelow ? own.low - HEADROOM * span : before.low;
  const high = isAbove ? own.high + HEADROOM * span : before.high;
  return span < 0 || span < LEAST_FILLED * (high - low) ? own : { ...before, low, high };
}

function moved(shares: DataView | undefined, from: Axis, to: Axis) {
  const place = (share: number) => (from.low + share * (from.high - from.low) - to.low) / (to.high - to.low);
  return shares && new DataView(floats(shares).map(place).buffer);
}

/** `before` is what the same place showed last. */
export function held(scene: Scene, before = scene): Scene {
  const hasSecondScale = [scene.top, scene.right].some((axis) => axis && !axis.bare);
  if (hasSecondScale || scene.marks.some((mark) => mark.kind === "density")) return scene;
  const x = heldAxis(scene.x, before.x);
  const y = heldAxis(scene.y, before.y);
  const marks = scene.marks.map((mark) => ({
    ...mark,
    x: moved(mark.x, scene.x, x) as DataView,
    y: moved(mark.y, scene.y, y) as DataView,
    x2: moved(mark.x2, scene.x, x),
    y2: moved(mark.y2, scene.y, y),
  }));
  return { ...scene, x, y, marks };
}
