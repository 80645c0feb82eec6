// Every mark but the points and densities is one SVG path.

import type { Mark } from "./drawn";
import { type Box, floats, toX, toY } from "./geometry";

function outline(mark: Mark, box: Box): string {
  const across = (view?: DataView) =>
    Array.from(floats(view), (share) => Math.round(10 * toX(box, share)) / 10);
  const up = (view?: DataView) => Array.from(floats(view), (share) => Math.round(10 * toY(box, share)) / 10);
  const [x, y, x2, y2] = [across(mark.x), up(mark.y), across(mark.x2), up(mark.y2)];
  const each = (draw: (x: number, y: number, at: number) => string) =>
    x.map((left, at) => draw(left, y[at] ?? 0, at)).join("");
  const through = each((x, y, at) => `${at ? "L" : "M"}${x},${y}`);
  const r = mark.width;
  switch (mark.kind) {
    case "band":
      return x.length
        ? `${through}${x
            .map((x, at) => `L${x},${y2[at]}`)
            .reverse()
            .join("")}Z`
        : "";
    case "segments":
      return each((x, y, at) => `M${x},${y}L${x2[at]},${y2[at]}`);
    case "rects":
      return each((x, y, at) => `M${x},${y}H${x2[at]}V${y2[at]}H${x}Z`);
    case "squares":
      return each((x, y, at) => `M${x},${y}V${y2[at]}h${(y2[at] ?? y) - y}V${y}Z`);
    case "points":
    case "rings":
      return each((x, y) => `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`);
    default:
      return through;
  }
}

export function Shape({ mark, box }: { mark: Mark; box: Box }) {
  if (mark.kind === "density" || (mark.kind === "points" && mark.rows)) {
    return <g data-mark={mark.name} data-count={mark.x.byteLength / 4} />;
  }
  const filled = ["band", "rects", "squares", "points"].includes(mark.kind);
  const stroke = { band: 0, points: 0, rings: 1.3 }[mark.kind as string] ?? mark.width;
  return (
    <path
      data-mark={mark.name}
      d={outline(mark, box)}
      fill={filled ? mark.colour : "none"}
      fill-opacity={mark.kind === "squares" ? 0.12 : mark.opacity}
      stroke={mark.colour}
      stroke-width={stroke}
      stroke-opacity={filled ? 1 : mark.opacity}
      stroke-dasharray={mark.dashed ? "6 4" : undefined}
      stroke-linejoin="round"
    />
  );
}

export function Swatch({ mark }: { mark: Mark }) {
  const shape =
    { points: "dot", rings: "ring", band: "area", rects: "area" }[mark.kind as string] ??
    (mark.dashed ? "dashes" : "line");
  return <i class={`nbreg-swatch nbreg-${shape}`} style={{ color: mark.colour }} />;
}
