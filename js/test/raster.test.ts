import assert from "node:assert/strict";
import { test } from "node:test";
import type { Mark } from "../src/drawn";
import { paint } from "../src/raster";

function opacities(shades: ArrayBufferView): number[] {
  const image = { data: new Uint8ClampedArray(16), width: 2, height: 2 };
  const context = { canvas: image, createImageData: () => image, putImageData() {} };
  const mark = { kind: "density", colour: "#1f83cc", shades, across: 2 };
  paint(context as unknown as CanvasRenderingContext2D, [mark as unknown as Mark], 1);
  return [...image.data].filter((_, at) => at % 4 === 3);
}

test("a density is painted from Jupyter's DataView and from Colab's Uint8Array", () => {
  const { buffer } = Uint8Array.of(99, 10, 20, 30, 40); // the bottom line comes first
  assert.deepEqual(opacities(new DataView(buffer, 1)), [30, 40, 10, 20]);
  assert.deepEqual(opacities(new Uint8Array(buffer, 1)), [30, 40, 10, 20]);
});
