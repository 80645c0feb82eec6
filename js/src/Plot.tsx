import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Drawing, layOut } from "./Drawing";
import { download } from "./download";
import type { Scene } from "./drawn";
import type { Box } from "./geometry";
import { legendOf, Swatch } from "./marks";
import "./plot.css";
import { paint } from "./raster";
import { Message } from "./Table";

const USUAL_EM = 14;
const ASPECT = 0.62;

interface Props {
  /** Text in place of a scene says why there is none. */
  scene: Scene | string;
  /** In pixels at the usual font size. A wide plot grows up to `tallest`. */
  height: number;
  tallest?: number;
  /** What lies over the marks and takes the pointer. */
  overlay?: (box: Box, scene: Scene) => ComponentChildren;
  /** The plot's own controls. */
  children?: ComponentChildren;
}

function Canvas({ scene, height, tallest = height, overlay }: Props & { scene: Scene }) {
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [width, setWidth] = useState(400);
  const [em, setEm] = useState(USUAL_EM);
  const layout = useMemo(() => {
    const zoom = em / USUAL_EM;
    return layOut(scene, width, Math.max(zoom * height, Math.min(zoom * tallest, ASPECT * width)), em);
  }, [scene, width, height, tallest, em]);
  const { box } = layout;

  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      if (!element.clientWidth) return;
      setWidth(element.clientWidth);
      setEm(Number.parseFloat(getComputedStyle(element).fontSize));
    });
    observer.observe(element);
    observer.observe(element.previousElementSibling as Element); // the legend resizes with the font
    return () => observer.disconnect();
  }, []);

  const ratio = globalThis.devicePixelRatio;
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d", { willReadFrequently: true });
    if (context) paint(context, scene.marks, ratio);
  }, [scene, layout, ratio]);

  const drawing = useMemo(() => <Drawing scene={scene} layout={layout} />, [scene, layout]);
  const area = {
    left: `${box.left}px`,
    top: `${box.top}px`,
    width: `${box.width}px`,
    height: `${box.height}px`,
  };
  return (
    <div class="nbreg-drawing" ref={holder} style={{ height: `${layout.height}px` }}>
      <canvas
        ref={canvas}
        width={Math.round(box.width * ratio)}
        height={Math.round(box.height * ratio)}
        style={area}
      />
      {drawing}
      {overlay && <div style={area}>{overlay(box, scene)}</div>}
    </div>
  );
}

export function Plot({ scene, children, ...rest }: Props) {
  const [isLarge, setLarge] = useState(false);
  const drawn = typeof scene === "string" ? undefined : scene;
  const tool = (text: string, verb: string, onClick: () => void) => (
    <button
      type="button"
      class="nbreg-bare"
      data-local
      aria-label={`${verb}: ${drawn?.title || drawn?.y.label}`}
      onClick={onClick}
    >
      {text}
    </button>
  );
  const resize = isLarge ? "Shrink" : "Enlarge";
  const large = { height: 1.5 * rest.height, tallest: Math.min(800, innerHeight - 260) };
  return (
    <figure class={isLarge ? "nbreg-plot nbreg-large" : "nbreg-plot"} data-plot={drawn?.title}>
      <div class="nbreg-plot-head">
        <b>{drawn?.title}</b>
        {children}
      </div>
      <div class="nbreg-legend">
        {drawn &&
          legendOf(drawn).map((mark) => (
            <span key={mark.label}>
              <Swatch scene={drawn} label={mark.label} />
              {mark.label}
            </span>
          ))}
      </div>
      {drawn ? (
        <Canvas scene={drawn} {...rest} {...(isLarge && large)} />
      ) : (
        <p class="nbreg-no-plot" style={{ height: `${rest.height}px` }}>
          <Message text={scene as string} />
        </p>
      )}
      {drawn && (
        <div class="nbreg-plot-tools">
          {tool(resize, resize, () => setLarge(!isLarge))}
          {tool("PNG", "Download PNG", () => download(drawn, "png"))}
          {tool("SVG", "Download SVG", () => download(drawn, "svg"))}
        </div>
      )}
      <figcaption>{drawn?.caption}</figcaption>
    </figure>
  );
}
