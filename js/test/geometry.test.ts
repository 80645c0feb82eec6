import assert from "node:assert/strict";
import { test } from "node:test";
import { roundTicks } from "../src/geometry";

test("ticks are round numbers within the ends", () => {
  assert.deepEqual(roundTicks(-0.04, 1.04, 5), [0, 0.2, 0.4, 0.6, 0.8, 1]);
  assert.deepEqual(roundTicks(0.1, 0.7, 6), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]);
  assert.deepEqual(roundTicks(2009, 1951, 3), [1960, 1980, 2000]);
  assert.deepEqual(roundTicks(-7e-9, 9e-9, 4), [-5e-9, 0, 5e-9]);
  assert.deepEqual(roundTicks(0, 35, 4), [0, 10, 20, 30]);
});
