import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Scene } from "./drawn";
import { axisTicks, type Box, toX, toY } from "./geometry";
import { Shape, Swatch } from "./marks";
import { paint } from "./raster";
import "./plot.css";

const LETTER_WIDTH = 7;

function Axes({ scene, box }: { scene: Scene; box: Box }) {
  const bottom = box.top + box.height;
  const across = axisTicks(scene.x, Math.max(3, box.width / 75));
  const room = Math.max(3, Math.floor(box.width / across.length / LETTER_WIDTH));
  const fitted = (text: string) =>
    scene.x.ticks.length && text.length > room ? `${text.slice(0, room - 1)}…` : text;
  return (
    <g class="nbreg-axes">
      {axisTicks(scene.y, box.height / 50).map(([share, text]) => (
        <g key={text} transform={`translate(${box.left},${toY(box, share)})`}>
          <line x2={box.width} />
          <text x={-6} dy="0.32em" text-anchor="end">
            {text}
          </text>
        </g>
      ))}
      {across.map(([share, text]) => (
        <g key={share} transform={`translate(${toX(box, share)},${bottom})`}>
          <line y2={-box.height} />
          <text y={16} text-anchor="middle">
            {fitted(text)}
          </text>
        </g>
      ))}
      <text class="nbreg-axis-title" x={toX(box, 0.5)} y={bottom + 35} text-anchor="middle">
        {scene.x.label}
      </text>
      <text
        class="nbreg-axis-title"
        transform={`translate(12,${toY(box, 0.5)}) rotate(-90)`}
        text-anchor="middle"
      >
        {scene.y.label}
      </text>
    </g>
  );
}

interface Props {
  scene: Scene;
  height: number;
  /** What lies over the marks and takes the pointer. */
  overlay?: (box: Box) => ComponentChildren;
}

function Drawing({ scene, height, overlay }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [width, setWidth] = useState(400);
  const longest = Math.max(4, ...axisTicks(scene.y, 5).map(([, text]) => text.length));
  const left = 26 + LETTER_WIDTH * longest;
  const box = useMemo(
    () => ({ left, top: 8, width: Math.max(40, width - left - 10), height: height - 50 }),
    [left, width, height],
  );

  useLayoutEffect(() => {
    const observer = new ResizeObserver(
      ([entry]) => entry?.contentRect.width && setWidth(Math.floor(entry.contentRect.width)),
    );
    if (holder.current) observer.observe(holder.current);
    return () => observer.disconnect();
  }, []);

  const ratio = globalThis.devicePixelRatio;
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d", { willReadFrequently: true });
    if (!context) return;
    const image = context.createImageData(context.canvas.width, context.canvas.height);
    paint(image, scene.marks, ratio);
    context.putImageData(image, 0, 0);
  }, [scene, box, ratio]);
  const area = {
    left: `${box.left}px`,
    top: `${box.top}px`,
    width: `${box.width}px`,
    height: `${box.height}px`,
  };

  const drawing = useMemo(
    () => (
      <svg
        width={width}
        height={height}
        role="img"
        aria-label={`${scene.title}: ${scene.y.label} against ${scene.x.label}`}
      >
        <Axes scene={scene} box={box} />
        <svg x={box.left} y={box.top} width={box.width} height={box.height} aria-hidden="true">
          {scene.marks.map((mark, at) => (
            <Shape key={at} mark={mark} box={{ ...box, left: 0, top: 0 }} />
          ))}
        </svg>
      </svg>
    ),
    [scene, box, width, height],
  );

  return (
    <div class="nbreg-drawing" ref={holder} style={{ height: `${height}px` }}>
      <canvas
        ref={canvas}
        width={Math.round(box.width * ratio)}
        height={Math.round(box.height * ratio)}
        style={area}
      />
      {drawing}
      {overlay && <div style={area}>{overlay(box)}</div>}
    </div>
  );
}

/** Text in place of a scene says why there is none. `children` are the plot's own controls. */
export function Plot({
  scene,
  children,
  ...rest
}: Omit<Props, "scene"> & { scene: Scene | string; children?: ComponentChildren }) {
  const drawn = typeof scene === "string" ? undefined : scene;
  return (
    <figure class="nbreg-plot" data-plot={drawn?.title}>
      <div class="nbreg-plot-head">
        <b>{drawn?.title}</b>
        {children}
      </div>
      <div class="nbreg-legend">
        {drawn?.marks
          .filter((mark) => mark.label)
          .map((mark) => (
            <span key={mark.label}>
              <Swatch mark={mark} />
              {mark.label}
            </span>
          ))}
      </div>
      {drawn ? (
        <Drawing scene={drawn} {...rest} />
      ) : (
        <p class="nbreg-no-plot" style={{ height: `${rest.height}px` }}>
          {scene as string}
        </p>
      )}
      <figcaption>{drawn?.caption}</figcaption>
    </figure>
  );
}
