// The conversation with Python. One message is in flight at a time, and while it is, a newer move of a
// control replaces the older one, so that stale frames never replay.

import { Ahead } from "./ahead";
import type { Fixed, Message, Receiver, Transport, View } from "./types";
import { decoded } from "./wire";

export const SETTLE_MS = 250;
const BUSY_MS = 200;
const FORESEEN_BUSY_MS = 1000; // the numbers are on screen, but until Python has them they can't be saved
const SILENCE_MS = 4000;
const DWELL_MS = 25; // on a control, before Python is asked what a click there would give
const REST_MS = 100; // of a slider that is drawn from views computed ahead, before Python is told

interface Action {
  name: string;
  args: unknown[];
  key?: string;
  shown?: unknown;
}

/** A silent kernel may yet answer. A lost one won't. */
export type Contact = "live" | "silent" | "lost";

type Timer = "settle" | "busy" | "silence" | "rest" | "dwell";

export class Link<V extends View = View, F = object, A = object> implements Receiver {
  readonly page = Math.random().toString(36).slice(2);
  /** Answers that are no part of a view. */
  aside: Partial<A> & { progress?: number } = {};
  contact: Contact = "live";
  /** The last view that Python sent. */
  confirmed: View;
  private isSlow = false;
  private waiting: Action[] = [];
  private flying: Action[] = [];
  private sent = 0;
  private ahead?: Ahead;
  private pointed?: string;
  private foreseen?: { action: string; view: View };
  private hovered: number | null = null;
  private asked: number | null = null;
  private isNotifying = false;
  private readonly timers: Partial<Record<Timer, ReturnType<typeof setTimeout>>> = {};
  private readonly listeners = new Set<() => void>();
  private readonly overhearers = new Set<(message: Message) => void>();
  private readonly stopListening: () => void;

  constructor(private readonly transport: Transport) {
    this.confirmed = transport.view;
    this.stopListening = transport.listen(this);
    this.after("settle", SETTLE_MS, () => this.send({ settled: true }));
  }

  /** What to draw: the view foreseen for a click, or for a moving slider the closest at hand. */
  get view(): V {
    if (this.foreseen && this.isAsForeseen) return this.foreseen.view as V;
    const position = this.slidingTo();
    const near = position === undefined ? undefined : this.ahead?.nearest(position, this.confirmed);
    return (near ?? this.confirmed) as V;
  }

  get fixed(): Fixed & F {
    return this.transport.fixed as Fixed & F;
  }

  get error(): string {
    return this.view.error;
  }

  get isPending(): boolean {
    return this.pending.length > 0;
  }

  /** Whether the user has been left waiting for what they should see. */
  get isBusy(): boolean {
    const position = this.slidingTo();
    const isAtHand = position !== undefined && this.ahead?.has(position);
    return this.isSlow && this.isPending && !isAtHand;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  overhear(listener: (message: Message) => void): void {
    this.overhearers.add(listener);
  }

  /** What a control shows: the user's last move until Python has answered it, then `confirmed`. */
  shown<T>(key: string, confirmed: T): T {
    const pending = this.pending.findLast((action) => action.key === key);
    return pending ? (pending.shown as T) : confirmed;
  }

  get<T = string>(trait: string): T {
    return this.shown(trait, this.view.inputs[trait] as T);
  }

  set(trait: string, value: unknown): void {
    this.move(trait, value, "set", { [trait]: value });
  }

  /** A control's new position, which supersedes any under the same key that has not been sent. */
  move(key: string, shown: unknown, name: string, ...args: unknown[]): void {
    this.waiting = this.waiting.filter((action) => action.key !== key);
    this.enqueue({ name, args, key, shown });
  }

  /** A press that counts every time, and acts on the result of all that came before it. */
  press(name: string, ...args: unknown[]): void {
    this.enqueue({ name, args });
  }

  hover(row: number | null): void {
    this.hovered = row;
    if (row === null || this.asked !== null) return;
    this.asked = row;
    this.send({ hover: row });
  }

  /** The slider that is likely to move next, whose views Python then computes ahead. */
  point(slider: string | undefined): void {
    this.pointed = slider;
    if (slider === undefined || this.fixed.grid) return;
    if (this.ahead?.slider !== slider) this.ahead = new Ahead(slider);
    this.send({ ahead: slider, ticket: this.ahead.ticket });
  }

  /** The action that is likely to come next, whose view Python then computes. Returns what calls that off. */
  foresee(name: string, ...args: unknown[]): () => void {
    this.after("dwell", DWELL_MS, () => {
      const isKnown = this.foreseen?.action === JSON.stringify([name, args]);
      if (!isKnown && !this.isPending) this.send({ foresee: [name, args] });
    });
    return () => clearTimeout(this.timers.dwell);
  }

  /** A message that changes no input. */
  send(message: Message): void {
    if (this.contact !== "lost") this.transport.send(message);
  }

  /** Sends what is waiting, unless an answer is still due. */
  flush(): void {
    if (this.flying.length || !this.waiting.length) return;
    const firstPress = this.waiting.findIndex((action) => action.key === undefined);
    this.flying = this.waiting.splice(0, firstPress < 0 ? this.waiting.length : Math.max(1, firstPress));
    this.after("busy", this.isAsForeseen ? FORESEEN_BUSY_MS : BUSY_MS, () => {
      this.isSlow = true;
      this.notify();
    });
    this.awaitAnswer();
    const actions = this.flying.map(({ name, args }) => [name, args]);
    this.send({ id: `${this.page}-${++this.sent}`, actions });
  }

  private notify(): void {
    if (this.isNotifying) return;
    this.isNotifying = true;
    // A listener draws, and drawing may move a control, so it must not run inside the move.
    queueMicrotask(() => {
      this.isNotifying = false;
      for (const listener of this.listeners) listener();
    });
  }

  dispose(): void {
    this.stopListening();
    this.lost();
  }

  viewArrived(): void {
    if (this.contact === "lost") return;
    const view = this.transport.view;
    const isAnswer = this.flying.length > 0 && view.ack === `${this.page}-${this.sent}`;
    const onlySlid = isAnswer && this.areSlides(this.flying) && view.revision === this.confirmed.revision + 1;
    this.confirmed = view;
    this.contact = "live";
    this.aside = {};
    this.foreseen = undefined;
    if (!onlySlid) {
      this.ahead = undefined;
      this.point(this.pointed);
    }
    if (isAnswer) {
      clearTimeout(this.timers.busy);
      clearTimeout(this.timers.silence);
      this.flying = [];
      this.isSlow = false;
      this.flushSoon();
    }
    clearTimeout(this.timers.settle);
    if (!this.isPending) this.after("settle", SETTLE_MS, () => this.send({ settled: true }));
    this.notify();
  }

  heard(message: Message, buffers: DataView[]): void {
    if (this.contact === "silent") this.contact = "live";
    if (this.flying.length) this.awaitAnswer();
    if (typeof message.ahead === "string") {
      if (message.ticket !== this.ahead?.ticket) return;
      this.ahead?.add(message.position as number, decoded(message.ahead, buffers));
      if (this.isPending) this.notify();
      return;
    }
    if (typeof message.foreseen === "string") {
      if (message.from !== this.confirmed.revision) return;
      this.foreseen = { action: JSON.stringify(message.action), view: decoded(message.foreseen, buffers) };
      if (this.isAsForeseen) this.notify();
      return;
    }
    this.aside = { ...this.aside, ...message };
    if ("details" in message) {
      const answered = this.asked;
      this.asked = null;
      if (this.hovered !== answered) this.hover(this.hovered);
    }
    for (const listener of this.overhearers) listener(message);
    this.notify();
  }

  lost(): void {
    this.contact = "lost";
    for (const timer of Object.values(this.timers)) clearTimeout(timer);
    this.notify();
  }

  /** With no kernel to answer them, moves don't show: the controls must match the numbers. */
  private get pending(): Action[] {
    return this.contact === "live" ? [...this.flying, ...this.waiting] : [];
  }

  private get isAsForeseen(): boolean {
    const [next] = this.pending;
    return !!next && JSON.stringify([next.name, next.args]) === this.foreseen?.action;
  }

  private areSlides(actions: Action[]): boolean {
    return actions.every(
      ({ name, key }) => name === "set" && key !== undefined && key === this.ahead?.slider,
    );
  }

  /** Where the slider has been moved to, if nothing else has been touched. */
  private slidingTo(): number | undefined {
    const pending = this.pending;
    return this.areSlides(pending) ? (pending.at(-1)?.shown as number | undefined) : undefined;
  }

  private enqueue(action: Action): void {
    if (this.contact === "live") {
      this.waiting.push(action);
      clearTimeout(this.timers.settle);
      this.flushSoon();
    }
    this.notify();
  }

  /** Python's time is better spent on the positions that the browser lacks. */
  private flushSoon(): void {
    const position = this.slidingTo();
    if (position !== undefined && this.ahead?.has(position)) this.after("rest", REST_MS, () => this.flush());
    else this.flush();
  }

  private awaitAnswer(): void {
    this.after("silence", SILENCE_MS, () => {
      if (this.transport.isWorking) return this.awaitAnswer();
      this.contact = "silent";
      this.notify();
    });
  }

  private after(timer: Timer, milliseconds: number, run: () => void): void {
    clearTimeout(this.timers[timer]);
    if (this.contact !== "lost") this.timers[timer] = setTimeout(run, milliseconds);
  }
}
