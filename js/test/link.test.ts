import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { axisTicks } from "../src/geometry";
import type { Cell } from "../src/lab";
import { Link } from "../src/link";
import { Shelf } from "../src/shelf";
import type { Fixed, Message, Transport, View } from "../src/types";

beforeEach(() => mock.timers.enable({ apis: ["setTimeout"] }));
afterEach(() => mock.timers.reset());

function kernel() {
  const sent: Message[] = [];
  const transport = {
    fixed: {} as Fixed,
    view: { inputs: { power: 2 }, revision: 1, ack: "", call: "confirmed" } as unknown as View,
    isWorking: false as boolean,
    send: sent.push.bind(sent),
    listen: () => () => {},
  } satisfies Transport;
  const link = new Link(transport);
  const requests = () => sent.filter((message) => message.actions);
  function answer(ack = requests().at(-1)?.id as string) {
    transport.view = { ...transport.view, revision: transport.view.revision + 1, ack };
    link.viewArrived();
  }
  const ticket = () => sent.findLast((message) => message.ticket)?.ticket;
  function ahead(position: number, given = ticket()) {
    link.heard({ ahead: JSON.stringify({ call: `ahead ${position}` }), position, ticket: given }, []);
  }
  return {
    link,
    transport,
    sent,
    answer,
    ahead,
    ticket,
    actions: () => requests().map((each) => each.actions),
  };
}

test("a burst of moves sends the first and the last", () => {
  const { link, answer, actions } = kernel();
  for (let move = 1; move <= 200; move++) link.set("power", move);
  assert.equal(link.get("power"), 200);
  answer();
  answer();
  assert.deepEqual(actions(), [[["set", [{ power: 1 }]]], [["set", [{ power: 200 }]]]]);
});

test("presses all count, each after what came before it", () => {
  const { link, answer, actions } = kernel();
  link.press("undo");
  link.set("power", 1);
  link.press("pin");
  link.press("pin");
  for (let round = 0; round < 4; round++) answer();
  assert.deepEqual(actions(), [[["undo", []]], [["set", [{ power: 1 }]]], [["pin", []]], [["pin", []]]]);
});

test("a view that answers someone else releases nothing", () => {
  const { link, answer, actions } = kernel();
  link.set("power", 1);
  link.set("power", 3);
  answer("another page");
  assert.equal(actions().length, 1);
});

function foreseen(link: Link, name: string, from: number) {
  const view = JSON.stringify({ call: `with ${name}`, inputs: { formula: name } });
  link.heard({ foreseen: view, action: ["include", [name, true]], from }, []);
}

test("a foreseen view shows only for its own action, and until Python answers", () => {
  const { link, answer } = kernel();
  foreseen(link, "a", 1);
  assert.equal(link.view.call, "confirmed");
  link.press("include", "a", true);
  assert.deepEqual([link.view.call, link.get("formula")], ["with a", "a"]);
  link.press("include", "b", true);
  assert.equal(link.view.call, "with a");
  answer();
  assert.equal(link.view.call, "confirmed");
  answer();
  foreseen(link, "a", 3);
  link.press("include", "a", false);
  assert.equal(link.view.call, "confirmed");
});

test("a foreseen view that Python has not confirmed comes to say so", () => {
  const { link } = kernel();
  foreseen(link, "a", 1);
  link.press("include", "a", true);
  mock.timers.tick(500);
  assert.equal(link.isBusy, false);
  mock.timers.tick(500);
  assert.equal(link.isBusy, true);
});

test("a view foreseen from an earlier state is dropped", () => {
  const { link, answer } = kernel();
  foreseen(link, "a", 1);
  answer();
  foreseen(link, "a", 1);
  link.press("include", "a", true);
  assert.equal(link.view.call, "confirmed");
});

test("a pointer that passes over a control asks for nothing", () => {
  const { link, sent } = kernel();
  link.foresee("include", "a", true)();
  link.foresee("include", "b", true);
  mock.timers.tick(100);
  assert.deepEqual(sent, [{ foresee: ["include", ["b", true]] }]);
});

test("a view computed ahead shows at once, and Python hears where the slider rests", () => {
  const { link, answer, ahead, actions } = kernel();
  link.point("power");
  ahead(3);
  ahead(4);
  link.set("power", 3);
  assert.equal(link.view.call, "ahead 3");
  link.set("power", 4);
  mock.timers.tick(100);
  answer();
  assert.deepEqual(actions(), [[["set", [{ power: 4 }]]]]);
  link.set("power", 3);
  assert.equal(link.view.call, "ahead 3");
});

for (const [cause, outdate] of Object.entries({
  "another control": ({ link }: ReturnType<typeof kernel>) => link.press("resample"),
  Python: ({ answer }: ReturnType<typeof kernel>) => answer(""),
})) {
  test(`a view that ${cause} has outdated never shows`, () => {
    const far = kernel();
    far.link.point("power");
    const old = far.ticket();
    far.ahead(3);
    outdate(far);
    far.link.set("power", 3);
    assert.equal(far.link.view.call, "confirmed");
    far.answer();
    far.ahead(3, old);
    far.link.set("power", 3);
    assert.equal(far.link.view.call, "confirmed");
  });
}

test("silence turns the controls off until an answer comes, unless Python is at work", () => {
  const { link, transport, answer } = kernel();
  transport.isWorking = true;
  link.set("power", 3);
  mock.timers.tick(4000);
  assert.deepEqual([link.contact, link.get("power"), link.isBusy], ["live", 3, true]);
  transport.isWorking = false;
  mock.timers.tick(4000);
  assert.deepEqual([link.contact, link.get("power"), link.isBusy], ["silent", 2, false]);
  answer();
  assert.equal(link.contact, "live");
});

test("each run of a cell keeps its own work, and a newer version's is left alone", () => {
  const newer = { version: 2, call: "newer", model: "z", more: true };
  let metadata: unknown = { "explorer 0": [newer] };
  const cell = {
    getMetadata: () => metadata,
    setMetadata: (_: string, value: unknown) => {
      metadata = value;
    },
  } as unknown as Cell;
  const run = (model: string) =>
    new Shelf({ kind: "explorer", order: 0, model, opening: "opening", cell: "" }, () => cell);
  const work = (call: string) => ({ version: 1, call, choices: {} });
  run("a").put(work("early"));
  run("a").put(work("first"));
  run("b").put(work("second"));
  run("c").put(work("opening"));
  const offers = run("d").offers("opening");
  assert.deepEqual(
    offers.map(({ call }) => call),
    ["second", "first", "newer"],
  );
  assert.deepEqual(offers.at(-1), newer);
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
