"""Stock Firefox, which Playwright can't drive, worked over WebDriver BiDi."""

import itertools
import json
import shutil
import time
from contextlib import closing, contextmanager

import websocket
from hosts import free_port, server

ENTER = "\ue007"
# With no DNS, Firefox reaches nothing but loopback.
PREFERENCES = 'user_pref("network.dns.disabled", true);\n'


class Firefox:
    def __init__(self, connection):
        self._connection = connection
        self._ids = itertools.count()
        self._call(
            "session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "accept"}}
        )
        self._tab = self._call("browsingContext.create", type="tab")["context"]
        self.resize(1400, 1300)

    @classmethod
    @contextmanager
    def start(cls, profile):
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        assert program, "These tests need Firefox."
        profile.mkdir()
        (profile / "user.js").write_text(PREFERENCES)
        port = free_port()
        command = [program, "--headless", "--no-remote", "--profile", str(profile)]
        with server([*command, "--remote-debugging-port", str(port)], port, profile):
            address = f"ws://127.0.0.1:{port}/session"
            connection = websocket.create_connection(address, timeout=120, suppress_origin=True)
            with closing(connection):
                yield cls(connection)

    def _call(self, method, **parameters):
        request = {"id": next(self._ids), "method": method, "params": parameters}
        self._connection.send(json.dumps(request))
        reply = json.loads(self._connection.recv())  # no events are subscribed to
        assert reply["type"] == "success", reply
        return reply["result"]

    def _in_tab(self, method, **parameters):
        return self._call(method, context=self._tab, **parameters)

    def resize(self, width, height):
        self._in_tab("browsingContext.setViewport", viewport={"width": width, "height": height})

    def goto(self, url):
        self._in_tab("browsingContext.navigate", url=url, wait="complete")

    def evaluate(self, expression):
        reply = self._call(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await ({expression})) ?? null))()",
            target={"context": self._tab},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for(self, expression):
        deadline = time.monotonic() + 90
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"Never true: {expression}"
            time.sleep(0.1)

    def drag(self, element, start=0.5, right=0, down=0):
        """Presses at a share of the element's width, moves by some pixels, and lets go."""
        self.wait_for(element)
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{element}.getBoundingClientRect()")
        x = round(box["x"] + start * box["width"])
        y = round(box["y"] + box["height"] / 2)
        moves = [
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "x": x + right, "y": y + down, "duration": 100},
            {"type": "pointerUp", "button": 0},
        ]
        self._in_tab(
            "input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}]
        )

    def click(self, element):
        self.drag(element, start=0.9)

    def type(self, text):
        keys = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self._in_tab(
            "input.performActions", actions=[{"type": "key", "id": "keys", "actions": keys}]
        )
