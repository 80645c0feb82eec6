import assert from "node:assert/strict";
import { test } from "node:test";
import type { Axis, Scene } from "../src/drawn";
import { floats } from "../src/geometry";
import { held, heldAxis } from "../src/holding";

const axis = (low: number, high: number, more: Partial<Axis> = {}): Axis => ({
  label: "x",
  low,
  high,
  ticks: [],
  ...more,
});
const ends = ({ low, high }: Axis) => [low, high];

test("an axis holds while the picture fits, and grows with room to spare", () => {
  assert.deepEqual(ends(heldAxis(axis(2, 8), axis(0, 10))), [0, 10]);
  const grown = heldAxis(axis(2, 12), axis(0, 10));
  assert.deepEqual(ends(grown), [0, 13.5]);
  assert.deepEqual(ends(heldAxis(axis(2, 13), grown)), [0, 13.5]);
});

test("it lets go of another variable, of chosen limits and of a picture that would be lost", () => {
  for (const own of [axis(2, 8, { label: "z" }), axis(2, 8, { given: true }), axis(4, 5), axis(8, 2)]) {
    assert.equal(heldAxis(own, axis(0, 10)), own);
  }
});

test("a tick never names another group's place", () => {
  const before = axis(0, 4, {
    ticks: [
      [1, "a"],
      [2, "b"],
      [3, "c"],
    ],
  });
  assert.deepEqual(
    ends(
      heldAxis(
        axis(0, 3, {
          ticks: [
            [1, "a"],
            [2, "b"],
          ],
        }),
        before,
      ),
    ),
    [0, 4],
  );
  for (const ticks of [
    [
      [1, "a"],
      [2, "c"],
    ],
    [
      [1, "a"],
      [2.5, "d"],
    ],
  ] as Axis["ticks"][]) {
    assert.deepEqual(heldAxis(axis(0, 3, { ticks }), before).ticks, ticks);
  }
});

test("marks keep their values on the held axes", () => {
  const shares = new DataView(new Float32Array([0, 0.5]).buffer);
  const scene = (x: Axis) =>
    ({ x, y: axis(0, 1), marks: [{ kind: "points", x: shares, y: shares }] }) as Scene;
  const [mark] = held(scene(axis(4, 8)), scene(axis(0, 8))).marks;
  assert.deepEqual([...floats(mark?.x), ...floats(mark?.y)], [0.5, 0.75, 0, 0.5]);
});
