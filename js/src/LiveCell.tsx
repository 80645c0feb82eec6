// A script's controls, and then all that it shows.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Keep, Mistake, useHeld } from "./controls";
import { Controls, type Declared } from "./Declared";
import type { Scene } from "./drawn";
import { held } from "./holding";
import type { Link } from "./link";
import "./liveCell.css";
import { Plot } from "./Plot";
import { Message } from "./Table";
import type { View } from "./types";

interface Figure {
  plots: { scene: Scene; area: number[] }[];
  widths: number[];
}

interface LiveView extends View {
  figures: Figure[];
  /** Tables and printed text, as Python's own HTML. */
  words: string[];
  /** That of a ready-made lesson, which no cell shows. */
  script: string;
  remark: string;
}

type LiveLink = Link<LiveView, { controls: Declared[]; title: string; advice: string }>;

/** It keeps the greatest height that it has needed at its present width, so nothing below it jumps back. */
function Steady({ name, children }: { name: string; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    const contents = element.firstChild as HTMLElement;
    let width = 0;
    let height = 0;
    const observer = new ResizeObserver(() => {
      if (width !== contents.offsetWidth) height = 0;
      width = contents.offsetWidth;
      element.style.minHeight = `${height}px`;
      // A plot takes a frame to fit a new width.
      requestAnimationFrame(() => {
        height = Math.max(height, contents.offsetHeight);
        element.style.minHeight = `${height}px`;
      });
    });
    observer.observe(contents);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={box} class={name}>
      <div>{children}</div>
    </div>
  );
}

function HeldPlot({ scene, isAlone }: { scene: Scene; isAlone: boolean }) {
  const before = useRef<Scene>(undefined);
  before.current = useMemo(() => held(scene, before.current), [scene]);
  return <Plot scene={before.current} height={isAlone ? 320 : 250} tallest={isAlone ? 440 : 330} />;
}

function Sheet({ plots, widths }: Figure) {
  return (
    <div
      class="nbreg-sheet"
      style={{ gridTemplateColumns: widths.map((each) => `minmax(0,${each}fr)`).join(" ") }}
    >
      {plots.map(({ scene, area }, at) => (
        <div key={at} style={{ gridArea: area.join("/") }}>
          <HeldPlot scene={scene} isAlone={plots.length === 1} />
        </div>
      ))}
    </div>
  );
}

export function LiveCell({ link }: { link: LiveLink }) {
  const { figures, words, script, remark } = link.view;
  const { controls, title, advice } = link.fixed;
  const isWide = figures.some(({ widths }) => widths.length > 1);
  const isPage = useHeld();
  return (
    <>
      {title && <p class="nbreg-study-title">{title}</p>}
      <div class="nbreg-live-controls">
        <Controls link={link} controls={controls} />
      </div>
      <Steady name="nbreg-live-shown">
        <Mistake link={link} />
        <div class="nbreg-results" data-wide={isWide}>
          {figures.length > 0 && (
            <Steady name="nbreg-live-figures">
              {figures.map((figure, at) => (
                <Sheet key={at} {...figure} />
              ))}
            </Steady>
          )}
          {words.length > 0 && (
            <div class="nbreg-live-words">
              {words.map((html, at) => (
                <Steady key={at} name="">
                  <div dangerouslySetInnerHTML={{ __html: html }} />
                </Steady>
              ))}
            </div>
          )}
        </div>
      </Steady>
      {remark && (
        <p class="nbreg-reading" role="status">
          <Message text={remark} />
        </p>
      )}
      {advice && (
        <p class="nbreg-reading">
          <Message text={advice} />
        </p>
      )}
      <div class="nbreg-code">
        {script && (
          <details>
            <summary>Script</summary>
            <pre>{script}</pre>
          </details>
        )}
        {!isPage && <Keep link={link} />}
      </div>
    </>
  );
}
