// Files that the browser saves: a widget as a web page, and a plot for a report. That is dark on white
// whatever the theme, with its title, legend and caption.

import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Drawing, layOut, wrapped } from "./Drawing";
import type { Scene } from "./drawn";
import type { Link } from "./link";
import { legendOf, Swatch } from "./marks";

const WIDTH = 720;
const HEIGHT = 440;
const EM = 15;
const LINE = 20;
const LETTER = 7.3;
const MARGIN = 12;
const PNG_SCALE = 3;

function Sheet({ scene }: { scene: Scene }) {
  let x = MARGIN;
  let y = 2 * LINE + 4;
  const keys = legendOf(scene).map((mark) => {
    const width = 38 + LETTER * mark.label.length;
    if (x > MARGIN && x + width > WIDTH) {
      x = MARGIN;
      y += LINE;
    }
    x += width;
    return (
      <g key={mark.label} transform={`translate(${x - width},${y - 10})`}>
        <Swatch scene={scene} label={mark.label} isWhole />
        <text x={24} y={10}>
          {mark.label}
        </text>
      </g>
    );
  });
  const top = keys.length ? y + 4 : LINE + 8;
  const layout = layOut(scene, WIDTH - 2 * MARGIN, HEIGHT, EM);
  const caption = wrapped(scene.caption, 100);
  const bottom = top + layout.height;
  const height = bottom + LINE * caption.length + MARGIN;
  return (
    <svg
      width={WIDTH}
      height={height}
      style="color:#111"
      fill="#111"
      font-family="Arial, sans-serif"
      font-size={13}
    >
      <title>{scene.title || "plot"}</title>
      <rect width={WIDTH} height={height} fill="#fff" />
      <text x={MARGIN} y={LINE + 2} font-size={16} font-weight="bold">
        {scene.title}
      </text>
      {keys}
      <g transform={`translate(${MARGIN},${top})`}>
        <Drawing scene={scene} layout={layout} isWhole />
      </g>
      {caption.map((line, at) => (
        <text key={at} x={MARGIN} y={bottom + LINE * (at + 1)}>
          {line}
        </text>
      ))}
    </svg>
  );
}

async function asPng(svg: string): Promise<string> {
  const image = new Image();
  image.src = svg;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = PNG_SCALE * image.width;
  canvas.height = PNG_SCALE * image.height;
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

function save(address: string, title: string, format: string) {
  const anchor = document.createElement("a");
  anchor.href = address;
  anchor.download = `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-") || "plot"}.${format}`;
  anchor.click();
}

export async function download(scene: Scene, format: "png" | "svg") {
  const holder = document.createElement("div");
  render(<Sheet scene={scene} />, holder);
  const text = new XMLSerializer().serializeToString(holder.firstChild as Node);
  const svg = `data:image/svg+xml,${encodeURIComponent(text)}`;
  save(format === "png" ? await asPng(svg) : svg, scene.title, format);
}

/** What Python answers to Save as page: see `send` in nbreg/widgets/web_page.py. */
interface Saving {
  ticket: string;
  percent?: number;
  title: string;
  html?: string;
  notes?: string[];
}

export function SavePage({ link }: { link: Link }) {
  const [saving, setSaving] = useState<Partial<Saving>>({});
  const heard = (link.aside as { saving?: Saving }).saving;
  useLayoutEffect(() => {
    if (!heard || heard.ticket !== saving.ticket) return;
    setSaving(heard);
    if (heard.html) save(URL.createObjectURL(new Blob([heard.html])), heard.title, "html");
  }, [heard]);
  const isWaiting = saving.percent !== undefined && link.contact === "live";
  function ask() {
    if (isWaiting) return;
    const ticket = `${Math.random()}`;
    setSaving({ ticket, percent: 0 });
    link.send({ save_page: ticket });
  }
  return (
    <>
      <button type="button" aria-disabled={isWaiting} title="A web page that needs no Python" onClick={ask}>
        {isWaiting ? `Saving… ${saving.percent}%` : "Save as page"}
      </button>
      {!!saving.notes?.length && (
        <div class="nbreg-note nbreg-kept" role="status">
          {saving.notes.join(" ")}
        </div>
      )}
    </>
  );
}
