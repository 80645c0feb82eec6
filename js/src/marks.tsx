// Each mark as SVG: most are one path.

import type { Mark, Scene } from "./drawn";
import { type Box, floats, toX, toY } from "./geometry";
import { densityImage, isRastered } from "./raster";

const tenths = (pixels: number) => Math.round(10 * pixels) / 10;
const across = (box: Box, view?: DataView) => Array.from(floats(view), (share) => tenths(toX(box, share)));
const up = (box: Box, view?: DataView) => Array.from(floats(view), (share) => tenths(toY(box, share)));

/** It opens towards the side that has more room, and stays inside the plot. */
function square(x: number, y: number, y2: number, { width }: Box): string {
  const side = Math.abs(y2 - y);
  const left = Math.max(0, Math.min(width - side, x > width / 2 ? x - side : x));
  return `M${left},${y}V${y2}h${side}V${y}Z`;
}

function outline(mark: Mark, box: Box): string {
  const x = across(box, mark.x);
  const y = up(box, mark.y);
  const x2 = across(box, mark.x2);
  const y2 = up(box, mark.y2);
  const each = (draw: (x: number, y: number, at: number) => string) =>
    x.map((left, at) => draw(left, y[at] ?? 0, at));
  const line = () => each((x, y, at) => `${at ? "L" : "M"}${x},${y}`);
  const r = mark.width;
  switch (mark.kind) {
    case "band":
      return [...line(), ...each((x, _, at) => `L${x},${y2[at]}`).reverse()].join("");
    case "segments":
      return each((x, y, at) => `M${x},${y}L${x2[at]},${y2[at]}`).join("");
    case "rects":
      return each((x, y, at) => `M${x},${y}H${x2[at]}V${y2[at]}H${x}Z`).join("");
    case "squares":
      return each((x, y, at) => square(x, y, y2[at] ?? y, box)).join("");
    case "points":
    case "rings":
      return each((x, y) => `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`).join("");
    default:
      return line().join("");
  }
}

/** One element for each position, where a single path won't do. */
function Pieces({ mark, box }: { mark: Mark; box: Box }) {
  const y = up(box, mark.y);
  const sizes = floats(mark.sizes);
  const piece = (x: number, at: number) => {
    if (mark.kind !== "text") return <circle cx={x} cy={y[at]} r={tenths(mark.width * (sizes[at] ?? 1))} />;
    const isOnRight = x > box.width / 2;
    return (
      <text x={x + (isOnRight ? -6 : 6)} y={y[at]} dy="0.32em" text-anchor={isOnRight ? "end" : "start"}>
        {mark.texts[at]}
      </text>
    );
  };
  return (
    <g data-mark={mark.name} fill={mark.colour} fill-opacity={mark.opacity}>
      {across(box, mark.x).map(piece)}
    </g>
  );
}

export function Shape({ mark, box, isWhole }: { mark: Mark; box: Box; isWhole?: boolean }) {
  if (isRastered(mark) && !isWhole) return <g data-mark={mark.name} data-count={mark.x.byteLength / 4} />;
  if (mark.kind === "density") {
    return <image href={densityImage(mark, box)} width={box.width} height={box.height} />;
  }
  if (mark.kind === "text" || mark.sizes || isRastered(mark)) return <Pieces mark={mark} box={box} />;
  const isFilled = ["band", "rects", "squares", "points"].includes(mark.kind);
  const stroke = { band: 0, points: 0, rings: 1.3 }[mark.kind as string] ?? mark.width;
  return (
    <path
      data-mark={mark.name}
      d={outline(mark, box)}
      fill={isFilled ? mark.colour : "none"}
      fill-opacity={mark.kind === "squares" ? 0.12 : mark.opacity}
      stroke={mark.colour}
      stroke-width={stroke}
      stroke-opacity={isFilled ? 1 : mark.opacity}
      stroke-dasharray={mark.dashed ? "6 4" : undefined}
      stroke-linejoin="round"
    />
  );
}

export const legendOf = (scene: Scene) => scene.marks.filter((mark) => mark.label);

export const swatchKind = (mark: Mark) =>
  ({ points: "dot", rings: "ring", band: "area", rects: "area" })[mark.kind as string] ??
  (mark.dashed ? "dashes" : "line");
