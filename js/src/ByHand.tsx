import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { CodeBar, Mistake } from "./controls";
import type { Scene, TableData } from "./drawn";
import { type Box, floats, nearest, rowPoints } from "./geometry";
import type { Link } from "./link";
import { Plot } from "./Plot";
import { clamped, placed, type Shares, Surface } from "./pointing";
import { Table } from "./Table";
import type { View } from "./types";
import "./byHand.css";

interface ByHandView extends View {
  points: Scene;
  map: Scene;
  handles: [number, number][];
  table: TableData;
  verdict: string;
  path: [number, number][];
}

const HEIGHT = 340;
const STEP_MS = 110;
// How near, in pixels, a press must be.
const HANDLE_GRIP = 14;
const LINE_GRIP = 9;
const POINT_GRIP = 7;
const NUDGE = 0.01;
const ARROWS: Record<string, Shares> = {
  ArrowLeft: [-NUDGE, 0],
  ArrowRight: [NUDGE, 0],
  ArrowUp: [0, NUDGE],
  ArrowDown: [0, -NUDGE],
};

interface Props {
  link: Link<ByHandView>;
}

type Grip = { cursor: string; drag: (at: Shares) => void };

/** A handle turns the line, the line itself shifts, and a point moves. Where they overlap, the first wins. */
function LineAndPoints({ link, box }: Props & { box: Box }) {
  const { points: scene, handles } = link.view;
  const points = useMemo(() => rowPoints(scene), [scene]);
  const held = useRef<Grip | undefined>(undefined);
  const [cursor, setCursor] = useState("default");
  const [chosen, setChosen] = useState<number | null>(null);
  const [[x1, y1], [x2, y2]] = handles as [Shares, Shares];
  const dragPoint = (row: number) => (to: Shares) => link.move(`point:${row}`, to, "drag_point", row, ...to);
  const dragHandle = (which: number, y: number) => link.move(`handle:${which}`, y, "drag_handle", which, y);

  function grip([x, y]: Shares): Grip | undefined {
    const handle = nearest(
      handles.map(([x, y], row) => ({ row, x, y: clamped(y) })),
      box,
      x,
      y,
      HANDLE_GRIP,
    );
    if (handle) return { cursor: "ns-resize", drag: (to) => dragHandle(handle.row, to[1]) };
    const slope = (y2 - y1) / (x2 - x1);
    const above = y1 + slope * (x - x1) - y; // the line keeps this distance from the pointer
    const gap = (Math.abs(above) * box.height) / Math.hypot(1, (slope * box.height) / box.width);
    if (gap <= LINE_GRIP) {
      return { cursor: "grab", drag: ([x, y]) => link.move("line", y, "drag_line", x, clamped(y + above)) };
    }
    const point = nearest(points, box, x, y, POINT_GRIP);
    return point && { cursor: "move", drag: dragPoint(point.row) };
  }

  const marked = points.find((point) => point.row === chosen);
  function key(event: KeyboardEvent): boolean {
    const step = ARROWS[event.key];
    const now = points.findIndex((point) => point.row === chosen);
    if (!step || event.target !== event.currentTarget) return false;
    if (event.shiftKey && marked)
      dragPoint(marked.row)([clamped(marked.x + 2 * step[0]), clamped(marked.y + 2 * step[1])]);
    else setChosen(points.at((now + Math.sign(step[0] + step[1])) % points.length)?.row ?? null);
    return true;
  }

  return (
    <Surface
      label="The points. Arrow keys choose one, and with Shift they move it."
      cursor={cursor}
      onDown={(at) => {
        held.current = grip(at);
      }}
      onMove={(at) => (held.current ? held.current.drag(at) : setCursor(grip(at)?.cursor ?? "default"))}
      onUp={() => {
        held.current = undefined;
      }}
      onLeave={() => setChosen(null)}
      onKey={key}
    >
      {marked && <div class="nbreg-marked" style={placed(marked.x, marked.y)} />}
      {handles.map(([x, y], which) => (
        <div
          key={x}
          class="nbreg-handle"
          style={placed(x, clamped(y))}
          role="slider"
          tabIndex={0}
          aria-label={which ? "Right end of the line" : "Left end of the line"}
          aria-orientation="vertical"
          aria-valuenow={Math.round(100 * clamped(y))}
          onKeyDown={(event) => {
            const step = ARROWS[event.key];
            if (!step) return;
            event.preventDefault();
            dragHandle(which, link.shown(`handle:${which}`, y) + step[0] + step[1]);
          }}
        />
      ))}
    </Surface>
  );
}

function PlaceOnMap({ link }: Props) {
  const isHeld = useRef(false);
  const own = link.view.map.marks.at(-1);
  const place = (at: Shares) => link.move("place", at, "place", ...at);
  return (
    <Surface
      label="The line's place on the map. Arrow keys change its height and slope."
      cursor="crosshair"
      onDown={(at) => {
        isHeld.current = true;
        place(at);
      }}
      onMove={(at) => isHeld.current && place(at)}
      onUp={() => {
        isHeld.current = false;
      }}
      onKey={({ key }) => {
        const step = ARROWS[key];
        const [x, y] = link.shown<Shares>("place", [floats(own?.x)[0] ?? 0, floats(own?.y)[0] ?? 0]);
        if (step) place([clamped(x + step[0]), clamped(y + step[1])]);
        return step !== undefined;
      }}
    />
  );
}

export function ByHand({ link }: Props) {
  const { points, map, table, verdict, path } = link.view;
  const [step, setStep] = useState<number | null>(null);
  const isPlaying = step !== null && !link.shown("search", false);
  const [intercept, slope] = (isPlaying ? path[step] : undefined) ?? [];

  useEffect(() => {
    if (step === null || intercept === undefined) return;
    link.move("play", step, "set", { intercept, slope });
    const timer = setTimeout(() => setStep(step + 1), STEP_MS);
    return () => clearTimeout(timer);
  }, [link, step, intercept, slope]);

  return (
    <>
      <div class="nbreg-bar-of-tools">
        <span class="nbreg-text">
          Drag the line by its handles until the squares are smallest. Then drag a point.
        </span>
        <button
          type="button"
          aria-pressed={link.get<boolean>("revealed")}
          onClick={() => link.set("revealed", !link.get("revealed"))}
        >
          Show the best line
        </button>
        <button
          type="button"
          onClick={() => {
            link.move("search", true, "search");
            setStep(0);
          }}
        >
          Play the optimiser
        </button>
        <button
          type="button"
          onClick={() => {
            setStep(null);
            link.press("reset");
          }}
        >
          Start again
        </button>
      </div>
      <Mistake link={link} />
      <div class="nbreg-results">
        <div class="nbreg-pair">
          <Plot scene={points} height={HEIGHT} overlay={(box) => <LineAndPoints link={link} box={box} />} />
          <Plot scene={map} height={HEIGHT} overlay={() => <PlaceOnMap link={link} />} />
        </div>
        <p class="nbreg-reading" aria-live="polite">
          {verdict}
        </p>
        <Table table={table} name="Sums of squares" />
      </div>
      <CodeBar link={link} />
    </>
  );
}
