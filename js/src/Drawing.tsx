// A scene's axes and marks as SVG. They are styled by attributes, so that a saved file needs no CSS.

import type { Scene } from "./drawn";
import { axisTicks, type Box, toX, toY } from "./geometry";
import { Shape } from "./marks";

/** Lengths in this file are in em. */
const LETTER = 0.5;
const LONGEST_TICK = 22;
const MOST_LINES = 3;
const SLANT = 35;

export interface Layout {
  width: number;
  height: number;
  em: number;
  box: Box;
  across: [share: number, text: string][];
  /** How many letters fit beside each other under a tick. */
  room: number;
  isSlanted: boolean;
}

/** Names often differ only at their ends, so it is the middle that goes. */
export function shortened(text: string, room: number): string {
  if (text.length <= room) return text;
  const tail = Math.floor(room / 2);
  return `${text.slice(0, Math.max(1, room - tail - 1))}…${text.slice(-tail)}`;
}

const longest = (ticks: [number, string][]) =>
  Math.min(LONGEST_TICK, Math.max(4, ...ticks.map(([, text]) => text.length))) * LETTER;

/** The lines of a text, broken at spaces and hyphens. A word that is too long stays whole. */
export function wrapped(text: string, room: number): string[] {
  const line = new RegExp(`\\S.{0,${Math.max(0, Math.floor(room) - 1)}}(?:(?<=-)|(?=\\s|$))|\\S+`, "g");
  return text.match(line) ?? [];
}

/** Names that don't fit side by side wrap, or else slant. The drawing grows to hold them. */
export function layOut(scene: Scene, width: number, height: number, em: number): Layout {
  const left = Math.round(em * (1.9 + longest(axisTicks(scene.y, 5))));
  const right = scene.right ? em * (scene.right.bare ? 1.6 : 4) : 10;
  const top = scene.top ? Math.round(2.4 * em) : 8;
  const box = {
    left,
    top,
    width: Math.max(40, width - left - right),
    height: Math.round(height - 3.6 * em) + 8 - top,
  };
  if (scene.shape) {
    box.width = Math.min(box.width, box.height / scene.shape);
    height -= box.height - box.width * scene.shape;
    box.height = box.width * scene.shape;
  }
  const isNamed = scene.x.ticks.length > 0;
  const across = axisTicks(scene.x, Math.max(3, box.width / em / (isNamed ? 3.2 : 5.4)));
  const room = isNamed ? box.width / across.length / em / LETTER : LONGEST_TICK;
  const names = across.map(([, text]) => wrapped(text, room));
  const lines = Math.max(1, ...names.map((name) => name.length));
  const isSlanted = lines > MOST_LINES || names.flat().some((line) => line.length > room);
  const extra = isSlanted ? longest(across) * Math.sin((SLANT * Math.PI) / 180) : lines - 1;
  return { width, height: Math.round(height + em * extra), em, box, across, room, isSlanted };
}

function Label({ text, room, ...attributes }: { text: string; room: number } & Record<string, unknown>) {
  const shown = shortened(text, Math.floor(room));
  return (
    <text {...attributes}>
      {shown}
      {shown !== text && <title>{text}</title>}
    </text>
  );
}

const GRID = { stroke: "currentColor", "stroke-opacity": 0.1, "shape-rendering": "crispEdges" } as const;

function Axes({ scene, layout }: { scene: Scene; layout: Layout }) {
  const { box, em, across, room, isSlanted, width, height } = layout;
  const tick = { opacity: 0.75, "font-size": 0.86 * em };
  const title = { "text-anchor": "middle", "font-size": 0.93 * em };
  const slantedRoom = (share: number) => Math.min(LONGEST_TICK, (1.2 * toX(box, share)) / em / LETTER);
  return (
    <g class="nbreg-axes" fill="currentColor">
      {axisTicks(scene.y, Math.max(3.5, box.height / em / (scene.y.ticks.length ? 2.4 : 3.6))).map(
        ([share, text], place) => (
          <g key={`y${place}`} transform={`translate(${box.left},${toY(box, share)})`}>
            <line x2={scene.y.hidden ? 0 : box.width} {...GRID} />
            <Label text={text} room={LONGEST_TICK} x={-6} dy="0.32em" text-anchor="end" {...tick} />
          </g>
        ),
      )}
      {across.map(([share, text], place) => (
        <g key={`x${place}`} transform={`translate(${toX(box, share)},${box.top + box.height})`}>
          <line y2={scene.x.hidden ? 0 : -box.height} {...GRID} />
          {isSlanted ? (
            <Label
              text={text}
              room={slantedRoom(share)}
              transform={`translate(4,${em})rotate(${-SLANT})`}
              text-anchor="end"
              {...tick}
            />
          ) : (
            wrapped(text, room).map((line, at) => (
              <text key={at} y={(1.15 + at) * em} text-anchor="middle" {...tick}>
                {line}
              </text>
            ))
          )}
        </g>
      ))}
      <Label
        text={scene.x.label}
        room={(2 * (width - toX(box, 0.5))) / em / LETTER}
        x={toX(box, 0.5)}
        y={height - 0.5 * em}
        {...title}
      />
      <Label
        text={scene.y.label}
        room={(2 * toY(box, 0.5)) / em / LETTER}
        transform={`translate(${0.9 * em},${toY(box, 0.5)}) rotate(-90)`}
        {...title}
      />
    </g>
  );
}

/** Those at the top and on the right, which have their own limits. */
function SecondAxes({ scene: { top, right }, layout: { box, em, width } }: { scene: Scene; layout: Layout }) {
  return (
    <g fill="currentColor" font-size={0.86 * em} text-anchor="middle">
      {top && [
        ...axisTicks(top, 5).map(([share, text]) => (
          <text key={share} x={toX(box, share)} y={box.top - 4}>
            {text}
          </text>
        )),
        <text key="" x={toX(box, 0.5)} y={0.9 * em}>
          {top.label}
        </text>,
      ]}
      {right && [
        ...axisTicks(right, 5).map(([share, text]) => (
          <text key={share} x={toX(box, 1) + 6} y={toY(box, share)} dy="0.32em" text-anchor="start">
            {text}
          </text>
        )),
        <text key="" transform={`translate(${width - em},${toY(box, 0.5)})rotate(90)`}>
          {right.label}
        </text>,
      ]}
    </g>
  );
}

/** On screen a canvas holds the rows' points and densities. In a file, `isWhole` puts them here. */
export function Drawing({ scene, layout, isWhole }: { scene: Scene; layout: Layout; isWhole?: boolean }) {
  const { box, width, height, em } = layout;
  return (
    <svg
      width={width}
      height={height}
      role="img"
      aria-label={`${scene.title || "Plot"}: ${scene.y.label} against ${scene.x.label}`}
    >
      <Axes scene={scene} layout={layout} />
      <SecondAxes scene={scene} layout={layout} />
      <svg
        x={box.left}
        y={box.top}
        width={box.width}
        height={box.height}
        font-size={0.86 * em}
        aria-hidden="true"
      >
        {scene.marks.map((mark, at) => (
          <Shape key={at} mark={mark} box={{ ...box, left: 0, top: 0 }} isWhole={isWhole} />
        ))}
      </svg>
    </svg>
  );
}
