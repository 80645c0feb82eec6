import assert from "node:assert/strict";
import { test } from "node:test";
import type { AnyModel } from "@anywidget/types";
import { axisTicks } from "../src/geometry";
import { kernelTransport } from "../src/kernel";
import { Link } from "../src/link";

function kernel() {
  const sent: { id: string; actions: unknown[] }[] = [];
  const handlers = new Map<string, () => void>();
  const traits: Record<string, unknown> = { view: { inputs: { power: 2 }, revision: 1, ack: "" } };
  const model = {
    get: (name: string) => traits[name],
    on: handlers.set.bind(handlers),
    send: sent.push.bind(sent),
  };
  const link = new Link(kernelTransport(model as unknown as AnyModel));
  function answer(ack = sent.at(-1)?.id) {
    traits.view = { revision: 2, ack };
    handlers.get("change:view")?.();
  }
  return { link, answer, actions: () => sent.map((message) => message.actions) };
}

test("a burst of moves sends the first and the last", () => {
  const { link, answer, actions } = kernel();
  for (let move = 1; move <= 200; move++) link.set("power", move);
  assert.equal(link.get("power"), 200);
  answer();
  answer();
  link.dispose();
  assert.deepEqual(actions(), [[["set", [{ power: 1 }]]], [["set", [{ power: 200 }]]]]);
});

test("presses all count, each after what came before it", () => {
  const { link, answer, actions } = kernel();
  link.press("undo");
  link.set("power", 1);
  link.press("pin");
  link.press("pin");
  for (let round = 0; round < 4; round++) answer();
  link.dispose();
  assert.deepEqual(actions(), [[["undo", []]], [["set", [{ power: 1 }]]], [["pin", []]], [["pin", []]]]);
});

test("a view that answers someone else releases nothing", () => {
  const { link, answer, actions } = kernel();
  link.set("power", 1);
  link.set("power", 3);
  answer("another page");
  link.dispose();
  assert.equal(actions().length, 1);
});

test("ticks are round and lie at their share of the axis", () => {
  assert.deepEqual(axisTicks({ label: "", low: -1, high: 3, ticks: [] }, 2), [
    [0.25, "0"],
    [0.75, "2"],
  ]);
  assert.deepEqual(axisTicks({ label: "", low: 0, high: 2e9, ticks: [] }, 2), [
    [0, "0"],
    [0.5, "1e9"],
    [1, "2e9"],
  ]);
});
