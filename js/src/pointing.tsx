// Layers over a plot that take the pointer and the keyboard.

import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Scene } from "./drawn";
import type { Details } from "./explorerTypes";
import { type Box, nearest, rowPoints } from "./geometry";

const LEAST_BRUSH = 5;

export type Shares = [x: number, y: number];

const percent = (share: number) => `${100 * share}%`;
export const placed = (x: number, y: number) => ({ left: percent(x), top: percent(1 - y) });
export const clamped = (share: number) => Math.min(1, Math.max(0, share));

export function sharesOf(event: PointerEvent): Shares {
  const area = (event.currentTarget as Element).getBoundingClientRect();
  return [
    clamped((event.clientX - area.left) / area.width),
    clamped((area.bottom - event.clientY) / area.height),
  ];
}

interface SurfaceProps {
  label: string;
  onDown: (at: Shares) => void;
  onMove: (at: Shares) => void;
  onUp: (at: Shares, event: Event) => void;
  onLeave?: () => void;
  /** Returns whether the key was used. */
  onKey: (event: KeyboardEvent) => boolean;
  cursor?: string;
  children?: ComponentChildren;
}

export function Surface({ label, onDown, onMove, onUp, onLeave, onKey, cursor, children }: SurfaceProps) {
  return (
    <div
      class="nbreg-surface"
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: an application region takes the keys itself
      tabIndex={0}
      aria-label={label}
      style={{ cursor }}
      onPointerDown={(event) => {
        if (event.button) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        onDown(sharesOf(event));
      }}
      onPointerMove={(event) => onMove(sharesOf(event))}
      onPointerUp={(event) => onUp(sharesOf(event), event)}
      onPointerLeave={onLeave}
      onBlur={onLeave}
      onKeyDown={(event) => onKey(event) && event.preventDefault()}
    >
      {children}
    </div>
  );
}

interface RowsProps {
  scene: Scene;
  /** With no height, a point is found by its place across alone. */
  box: Box;
  help: string;
  hovered: number | null;
  details?: Details;
  onHover: (row: number | null) => void;
  onToggle: (row: number, event: Event) => void;
  /** The left, right, bottom and top, as shares of the axes. */
  onBrush?: (region: number[]) => void;
}

/** Hover to see a row, and click or brush to leave rows out. */
export function Rows({ scene, box, help, hovered, details, onHover, onToggle, onBrush }: RowsProps) {
  const [brush, setBrush] = useState<[Shares, Shares] | null>(null);
  const [isHere, setHere] = useState(false);
  const reach = box.height ? undefined : box.width;
  const isNeeded = isHere || hovered !== null;
  const points = useMemo(() => (isNeeded ? rowPoints(scene) : []), [scene, isNeeded]);
  const marked = points.find((point) => point.row === hovered);
  const region = ([from, to]: [Shares, Shares]) =>
    [
      Math.min(from[0], to[0]),
      Math.max(from[0], to[0]),
      Math.min(from[1], to[1]),
      Math.max(from[1], to[1]),
    ] as const;

  function finish(at: Shares, event: Event) {
    if (!brush) return;
    const [left, right, bottom, top] = region([brush[0], at]);
    setBrush(null);
    if (Math.max((right - left) * box.width, (top - bottom) * box.height) >= LEAST_BRUSH) {
      onBrush?.([left, right, bottom, top]);
      return;
    }
    const point = nearest(rowPoints(scene), box, ...at, reach);
    if (point) onToggle(point.row, event);
  }

  function step(event: KeyboardEvent): boolean {
    const { key } = event;
    const all = rowPoints(scene);
    const now = all.findIndex((point) => point.row === hovered);
    const last = all.length - 1;
    const next = {
      ArrowRight: now + 1,
      ArrowLeft: now - 1,
      PageDown: now + 20,
      PageUp: now - 20,
      Home: 0,
      End: last,
    }[key];
    setHere(true);
    if (next !== undefined) onHover(all[Math.max(0, Math.min(last, next))]?.row ?? null);
    else if (key === "Enter" && hovered !== null) onToggle(hovered, event);
    else return false;
    return true;
  }

  const [left, right, bottom, top] = brush ? region(brush) : [0, 0, 0, 0];
  return (
    <Surface
      label={`${scene.title}. ${help}`}
      cursor={marked ? "pointer" : "crosshair"}
      onDown={(at) => setBrush([at, at])}
      onMove={(at) => {
        setHere(true);
        if (brush) setBrush([brush[0], at]);
        else onHover(nearest(points.length ? points : rowPoints(scene), box, ...at, reach)?.row ?? null);
      }}
      onUp={finish}
      onLeave={() => {
        setHere(false);
        onHover(null);
      }}
      onKey={step}
    >
      {brush && onBrush && (
        <div
          class="nbreg-brush"
          style={{ ...placed(left, top), width: percent(right - left), height: percent(top - bottom) }}
        />
      )}
      {marked && !box.height && <div class="nbreg-guide" style={{ left: percent(marked.x) }} />}
      {marked && <div class="nbreg-marked" data-row={marked.row} style={placed(marked.x, marked.y)} />}
      {marked && isHere && details?.row === hovered && (
        <div
          class="nbreg-tip"
          role="status"
          style={{ [marked.x > (box.height ? 0.5 : 0.3) ? "left" : "right"]: "4px" }}
        >
          <b>{details.label}</b>
          {details.values.map(([name, value]) => (
            <div key={name}>
              <span>{name}</span> {value}
            </div>
          ))}
        </div>
      )}
    </Surface>
  );
}
