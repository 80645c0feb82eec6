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

const HEAD_PIXELS = 8;
const LINE_PIXELS = 12;

function arrow(x: number, y: number, x2 = x, y2 = y): string {
  const angle = Math.atan2(y - y2, x - x2);
  const barb = (turn: number) =>
    `${x2 + HEAD_PIXELS * Math.cos(angle + turn)},${y2 + HEAD_PIXELS * Math.sin(angle + turn)}`;
  return `M${x},${y}L${x2},${y2}M${barb(0.45)}L${x2},${y2}L${barb(-0.45)}`;
}

const symbol = ({ glyph }: Mark, x: number, y: number, r: number) =>
  glyph
    ? `M${x},${y}${glyph.replace(/[\d.]+/g, (length) => `${tenths(r * Number(length))}`)}`
    : `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`;

/** One path, or several where each must lie over those before it. */
function outlines(mark: Mark, box: Box): string[] {
  const x = across(box, mark.x);
  const y = up(box, mark.y);
  const x2 = across(box, mark.x2);
  const y2 = up(box, mark.y2);
  const sizes = floats(mark.sizes);
  const each = (draw: (x: number, y: number, at: number) => string) =>
    x.map((left, at) => draw(left, y[at] ?? 0, at));
  const isGap = (at: number) => Number.isNaN((x[at] as number) + (y[at] as number));
  const line = () => each((x, y, at) => (isGap(at) ? "" : `${isGap(at - 1) ? "M" : "L"}${x},${y}`)).join("");
  switch (mark.kind) {
    case "band":
      return [
        line() +
          each((x, _, at) => `L${x},${y2[at]}`)
            .reverse()
            .join(""),
      ];
    case "polygon":
      return (
        line()
          .match(/M[^M]+/g)
          ?.map((path) => `${path}Z`) ?? []
      );
    case "segments":
      return [each((x, y, at) => `M${x},${y}L${x2[at]},${y2[at]}`).join("")];
    case "arrows":
      return [each((x, y, at) => arrow(x, y, x2[at], y2[at])).join("")];
    case "rects":
      return [each((x, y, at) => `M${x},${y}H${x2[at]}V${y2[at]}H${x}Z`).join("")];
    case "squares":
      return [each((x, y, at) => square(x, y, y2[at] ?? y, box)).join("")];
    case "points":
    case "rings": {
      const symbols = each((x, y, at) => symbol(mark, x, y, tenths(mark.width * (sizes[at] ?? 1))));
      return mark.opacity < 1 && !mark.rows ? symbols : [symbols.join("")];
    }
    default:
      return [line()];
  }
}

/** A script's greys lie between the host's ink and paper, and its darkest colours lean to the ink. */
function themed(colour: string): string {
  const [red = 0, green = 0, blue = 0] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  const mixed = (share: number, other: string) => `color-mix(in srgb,currentColor ${share}%,${other})`;
  if (red === green && green === blue) return mixed(100 - red / 2.55, "var(--nbreg-paper)");
  return 0.3 * red + 0.59 * green + 0.11 * blue < 60 ? mixed(35, colour) : colour;
}

function style(mark: Mark, isWhole?: boolean) {
  const { kind, glyph, outline, opacity } = mark;
  // The colours of an image or a surface are a scale.
  const isScale = ["cells", "facets"].includes(mark.name);
  const shown = (colour: string) => (isWhole || isScale ? colour : themed(colour));
  const isOpen = glyph && !glyph.endsWith("z");
  const isFilled = ["band", "rects", "squares", "points", "polygon"].includes(kind) && !isOpen;
  const edge = outline || isOpen ? 1 : 0;
  return {
    fill: isFilled ? shown(mark.colour) : "none",
    "fill-opacity": kind === "squares" ? 0.12 : opacity,
    stroke: shown(outline ?? mark.colour),
    "stroke-width": { band: 0, points: edge, rings: 1.3 }[kind as string] ?? mark.width,
    "stroke-opacity": isFilled ? 1 : opacity,
    "stroke-dasharray": mark.dashes?.join(" ") ?? (mark.dashed ? "6 4" : undefined),
    "stroke-linejoin": "round" as const,
  };
}

/** One element for each position: texts, and the points of a file. */
function Pieces({ mark, box, isWhole }: Props) {
  const y = up(box, mark.y);
  const sizes = floats(mark.sizes);
  const isText = mark.kind === "text";
  const x = across(box, mark.x);
  const reach = LINE_PIXELS + 7 * Math.max(...mark.texts.map((text) => text.length));
  const isNear = (one: number, other: number) =>
    Math.abs((x[one] ?? 0) - (x[other] ?? 0)) < reach &&
    Math.abs((y[one] ?? 0) - (y[other] ?? 0)) < LINE_PIXELS;
  const piece = (x: number, at: number) => {
    // A text that is to stand clear goes below any that it would cover.
    while (isText && !mark.anchor && y.slice(0, at).some((_, earlier) => isNear(at, earlier)))
      y[at] = (y[at] ?? 0) + 2;
    if (!mark.texts.length) return <circle cx={x} cy={y[at]} r={tenths(mark.width * (sizes[at] ?? 1))} />;
    const [side, down] = mark.anchor ?? [isText ? (x > box.width / 2 ? -1 : 1) : 0, 0];
    return (
      <text
        x={x + 6 * side}
        y={y[at]}
        dy={`${0.32 + 0.85 * down}em`}
        text-anchor={(["end", "middle", "start"] as const)[side + 1]}
        font-size={mark.anchor && `${0.55 * mark.width}em`}
      >
        {mark.texts[isText ? at : 0]}
      </text>
    );
  };
  return (
    <g data-mark={mark.name} fill={isWhole ? mark.colour : themed(mark.colour)} fill-opacity={mark.opacity}>
      {x.map(piece)}
    </g>
  );
}

interface Props {
  mark: Mark;
  box: Box;
  isWhole?: boolean;
}

export function Shape({ mark, box, isWhole }: Props) {
  if (isRastered(mark) && !isWhole) return <g data-mark={mark.name} data-count={mark.x.byteLength / 4} />;
  if (mark.kind === "density") {
    return <image href={densityImage(mark, box)} width={box.width} height={box.height} />;
  }
  if (mark.kind === "text" || mark.texts.length || isRastered(mark))
    return <Pieces {...{ mark, box, isWhole }} />;
  const paths = outlines(mark, box);
  const attributes = { "data-mark": mark.name, ...style(mark, isWhole) };
  if (paths.length === 1) return <path d={paths[0]} {...attributes} />;
  return (
    <g {...attributes}>
      {paths.map((path, at) => (
        <path key={at} d={path} />
      ))}
    </g>
  );
}

/** The first mark of each label. */
export const legendOf = ({ marks }: Scene) =>
  marks.filter((mark) => mark.label && mark === marks.find(({ label }) => label === mark.label));

/** A legend's sample of the marks that share a label, 20 pixels wide and 12 high. */
export function Swatch({ scene, label, isWhole }: { scene: Scene; label: string; isWhole?: boolean }) {
  const marks = scene.marks.filter(
    (mark) => mark.label === label && (mark.kind !== "text" || mark.texts.length),
  );
  const sample = (mark: Mark) => {
    if (mark.kind === "points" || mark.kind === "rings") return symbol(mark, 10, 6, 4.5);
    return ["band", "rects", "polygon"].includes(mark.kind) ? "M2,1h16v10H2Z" : "M0,6h20";
  };
  return (
    <svg class="nbreg-swatch" width={20} height={12} aria-hidden="true">
      {marks.map((mark, at) =>
        mark.texts.length ? (
          <text key={at} x={6} y={11} fill={mark.colour}>
            {mark.kind === "text" ? "a" : mark.texts[0]}
          </text>
        ) : (
          <path
            key={at}
            d={sample(mark)}
            {...style({ ...mark, opacity: Math.max(0.4, mark.opacity) }, isWhole)}
          />
        ),
      )}
    </svg>
  );
}
