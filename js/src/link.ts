// The conversation with Python. One message is in flight at a time, and while it is, a newer move of a
// control replaces the older one, so that stale frames never replay.

import type { Fixed, Message, Transport, View } from "./types";

const SETTLE_MS = 250;
const BUSY_MS = 200;

interface Action {
  name: string;
  args: unknown[];
  key?: string;
  shown?: unknown;
}

export class Link<V extends View = View, F = object, A = object> {
  readonly page = Math.random().toString(36).slice(2);
  /** Answers that are no part of a view. */
  aside: Partial<A> & { progress?: number } = {};
  isBusy = false;
  private waiting: Action[] = [];
  private flying: Action[] = [];
  private sent = 0;
  private hovered: number | null = null;
  private asked: number | null = null;
  private isNotifying = false;
  private settleTimer?: ReturnType<typeof setTimeout>;
  private busyTimer?: ReturnType<typeof setTimeout>;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly transport: Transport) {
    transport.listen(
      () => this.received(),
      (message) => this.heard(message),
    );
  }

  get view(): V {
    return this.transport.view as V;
  }

  get fixed(): Fixed & F {
    return this.transport.fixed as Fixed & F;
  }

  get error(): string {
    return this.view.error;
  }

  get isPending(): boolean {
    return this.flying.length > 0;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    this.transport.send({ hello: this.page, settled: true });
    return () => this.listeners.delete(listener);
  }

  /** What a control shows: the user's last move until Python has answered it, then `confirmed`. */
  shown<T>(key: string, confirmed: T): T {
    const pending = [...this.flying, ...this.waiting].findLast((action) => action.key === key);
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
    this.transport.send({ hover: row });
  }

  dispose(): void {
    clearTimeout(this.settleTimer);
    clearTimeout(this.busyTimer);
  }

  private enqueue(action: Action): void {
    this.waiting.push(action);
    clearTimeout(this.settleTimer);
    this.flush();
    this.notify();
  }

  private flush(): void {
    if (this.flying.length || !this.waiting.length) return;
    const firstPress = this.waiting.findIndex((action) => action.key === undefined);
    this.flying = this.waiting.splice(0, firstPress < 0 ? this.waiting.length : Math.max(1, firstPress));
    this.busyTimer = setTimeout(() => {
      this.isBusy = true;
      this.notify();
    }, BUSY_MS);
    const actions = this.flying.map(({ name, args }) => [name, args]);
    this.transport.send({ id: `${this.page}-${++this.sent}`, actions });
  }

  private received(): void {
    if (this.view.revision === undefined) return; // closed
    if (this.flying.length && this.view.ack === `${this.page}-${this.sent}`) {
      clearTimeout(this.busyTimer);
      this.flying = [];
      this.isBusy = false;
      this.flush();
    }
    this.aside = {};
    clearTimeout(this.settleTimer);
    if (!this.flying.length)
      this.settleTimer = setTimeout(() => this.transport.send({ settled: true }), SETTLE_MS);
    this.notify();
  }

  private heard(message: Message): void {
    this.aside = { ...this.aside, ...message };
    if ("details" in message) {
      const answered = this.asked;
      this.asked = null;
      if (this.hovered !== answered) this.hover(this.hovered);
    }
    this.notify();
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
}
