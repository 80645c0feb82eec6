// Points and densities, written straight into pixels: several times quicker than a canvas path for each.

import type { Mark } from "./drawn";
import { type Box, floats } from "./geometry";

type Colour = [red: number, green: number, blue: number];

/** Lays `colour` over the pixel that starts at byte `at`. */
function blend(pixels: Uint8ClampedArray, at: number, colour: Colour, opacity: number) {
  const below = ((pixels[at + 3] as number) / 255) * (1 - opacity);
  const total = opacity + below;
  const share = opacity / total;
  pixels[at] = colour[0] * share + (pixels[at] as number) * (1 - share);
  pixels[at + 1] = colour[1] * share + (pixels[at + 1] as number) * (1 - share);
  pixels[at + 2] = colour[2] * share + (pixels[at + 2] as number) * (1 - share);
  pixels[at + 3] = 255 * total;
}

function density({ data, width, height }: ImageData, view: ArrayBufferView, across: number, colour: Colour) {
  // Jupyter hands over a DataView, and Colab a Uint8Array.
  const shades = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  const up = shades.byteLength / across;
  for (let y = 0; y < height; y++) {
    const line = across * Math.floor(((height - 0.5 - y) / height) * up);
    for (let x = 0; x < width; x++) {
      const shade = shades[line + Math.floor(((x + 0.5) / width) * across)];
      if (shade) blend(data, 4 * (y * width + x), colour, shade / 255);
    }
  }
}

function disc(
  { data, width, height }: ImageData,
  x: number,
  y: number,
  radius: number,
  colour: Colour,
  opacity: number,
) {
  for (let row = Math.max(0, Math.floor(y - radius)); row < Math.min(height, y + radius); row++) {
    for (let column = Math.max(0, Math.floor(x - radius)); column < Math.min(width, x + radius); column++) {
      const covered = radius + 0.5 - Math.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2);
      if (covered > 0) blend(data, 4 * (row * width + column), colour, opacity * Math.min(1, covered));
    }
  }
}

export const isRastered = (mark: Mark) => mark.kind === "density" || (mark.kind === "points" && !!mark.rows);

/** The canvas covers the plotting area. `ratio` is its pixels per CSS pixel. */
export function paint(context: CanvasRenderingContext2D, marks: Mark[], ratio: number) {
  const image = context.createImageData(context.canvas.width, context.canvas.height);
  for (const mark of marks.filter(isRastered)) {
    const colour = [1, 3, 5].map((at) => Number.parseInt(mark.colour.slice(at, at + 2), 16)) as Colour;
    if (mark.shades && mark.across) {
      density(image, mark.shades, mark.across, colour);
      continue;
    }
    const y = floats(mark.y);
    const sizes = floats(mark.sizes);
    floats(mark.x).forEach((x, at) => {
      const radius = ratio * mark.width * (sizes[at] ?? 1);
      disc(image, x * image.width, (1 - (y[at] ?? 0)) * image.height, radius, colour, mark.opacity);
    });
  }
  context.putImageData(image, 0, 0);
}

/** A density as the address of a PNG. */
export function densityImage(mark: Mark, { width, height }: Box): string {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  paint(canvas.getContext("2d") as CanvasRenderingContext2D, [mark], 1);
  return canvas.toDataURL();
}
