"""Real notebook servers on loopback, and a Chromium that can reach nothing else.

The browser tests, the redraw benchmark and the screenshot script share these.
"""

import ast
import asyncio
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from playwright.sync_api import expect, sync_playwright

SETUP = "%load_ext nbreg\nimport nbreg, numpy as np, pandas as pd\nwage1 = nbreg.dataset('wage1')"
PANEL = "window.jupyterapp.shell.currentWidget"
expect.set_options(timeout=30_000)


def write_notebook(path, cells):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(c) for c in cells], metadata=kernel
        ),
        path,
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(command, port, folder, variables=None):
    """Runs `command` with its own settings, so the user's Jupyter is neither read nor changed."""
    private = (
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "IPYTHONDIR",
        "XDG_CONFIG_HOME",
    )
    environment = os.environ | {name: str(folder / f".{name.lower()}") for name in private}
    environment |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NBREG_STATIC": "",
        **(variables or {}),
    }
    with (folder / ".log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while True:
            assert process.poll() is None and time.monotonic() < deadline, (
                folder / ".log"
            ).read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def delaying_relay(url, round_trip):
    """Another loopback address for the server at `url`, which is `round_trip` seconds away."""
    listener = socket.create_server(("127.0.0.1", 0))
    finished = Future()

    async def carry(reader, writer):
        loop = asyncio.get_running_loop()
        with suppress(ConnectionError):
            while chunk := await reader.read(1 << 20):
                loop.call_later(round_trip / 2, writer.write, chunk)
        loop.call_later(round_trip, writer.close)

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    async def serve():
        async with await asyncio.start_server(connect, sock=listener):
            await asyncio.wrap_future(finished)

    # Playwright's own event loop occupies this thread.
    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        finished.set_result(None)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    flags = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser
        browser.close()


@contextmanager
def offline_page(browser, width=1400, height=1300, scale=1):
    """`page.blocked` lists requests that tried to leave loopback; `page.errors`, exceptions."""
    context = browser.new_context(
        viewport={"width": width, "height": height},
        device_scale_factor=scale,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page = context.new_page()
    page.blocked, page.errors = [], []

    def block(route):
        page.blocked.append(route.request.url)
        route.abort()

    context.route(
        lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1", block
    )
    page.on("pageerror", lambda error: page.errors.append(error.stack or error.message))
    try:
        yield page
    finally:
        context.close()


class Jupyter:
    """JupyterLab, or Notebook 7 with `app="notebook"`."""

    def __init__(self, url, token, folder, app):
        self.url = url
        self.token = token
        self.folder = folder
        self.app = app

    @classmethod
    @contextmanager
    def start(cls, folder, app="jupyterlab", windowing=False, extras=None):
        """Without `windowing`, cells off the screen are drawn too. `extras` is a folder of packages
        and their extensions, which only this server sees."""
        port, token = free_port(), secrets.token_hex(16)
        settings = folder / ".jupyter_config_dir/lab/user-settings/@jupyterlab"
        for plugin, values in {
            "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
            "apputils-extension/themes": {"adaptive-theme": True},
            "notebook-extension/tracker": {} if windowing else {"windowingMode": "none"},
        }.items():
            (settings / plugin).parent.mkdir(parents=True, exist_ok=True)
            (settings / f"{plugin}.jupyterlab-settings").write_text(json.dumps(values))
        name = "LabApp" if app == "jupyterlab" else "JupyterNotebookApp"
        options = [
            f"--port={port}",
            "--ip=127.0.0.1",
            f"--IdentityProvider.token={token}",
            "--no-browser",
        ]
        options += [
            "--allow-root",
            f"--{name}.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
        ]
        launch = ["-m", app]
        variables = {}
        if extras:
            # Last on the path, so that they add to the environment's packages and replace none.
            run = f"runpy.run_module({app!r}, run_name='__main__')"
            launch = ["-c", f"import runpy, sys; sys.path.append({str(extras)!r}); {run}"]
            variables["JUPYTER_PATH"] = str(extras / "share/jupyter")
            variables["JUPYTER_CONFIG_PATH"] = str(extras / "etc/jupyter")
        with server([sys.executable, *launch, *options], port, folder, variables) as url:
            yield cls(url, token, folder, app)

    def open(self, page, name, with_kernel=True):
        route = (
            f"lab/workspaces/{secrets.token_hex(4)}/tree"
            if self.app == "jupyterlab"
            else "notebooks"
        )
        page.goto(f"{self.url}/{route}/{name}?token={self.token}")
        ready = "sessionContext?.session?.kernel?.status === 'idle'"
        if not with_kernel:
            ready = "context?.isReady"
        page.wait_for_function(f"window.jupyterapp && {PANEL}?.{ready}", timeout=90_000)
        notebook = Notebook(page, self.folder / name)
        if self.app == "jupyterlab":
            page.evaluate("window.jupyterapp.shell.collapseLeft()")
            page.locator("#jupyterlab-splash").wait_for(state="detached")
        return notebook

    def run(self, page, *cells):
        name = f"{secrets.token_hex(4)}.ipynb"
        write_notebook(self.folder / name, [SETUP, *cells])
        notebook = self.open(page, name)
        notebook.command("notebook:run-all-cells")
        return notebook


class Notebook:
    def __init__(self, page, path):
        self.page = page
        self.path = path

    def command(self, name):
        self.page.evaluate(
            "async (name) => { await window.jupyterapp.commands.execute(name); }", name
        )

    def python(self, expression, before=""):
        """An expression's value in the notebook's kernel, which must print as a literal."""
        reply = self.page.evaluate(
            f"""async ([code, value]) => {{
                const request = {{code, user_expressions: {{value}}, store_history: false}};
                const {{kernel}} = {PANEL}.sessionContext.session;
                return (await kernel.requestExecute(request).done).content;
            }}""",
            [before, f"repr({expression})"],
        )
        value = reply.get("user_expressions", {}).get("value", reply)
        assert value["status"] == "ok", value
        return ast.literal_eval(ast.literal_eval(value["data"]["text/plain"]))

    def widget(self, number=0):
        found = self.page.locator(".nbreg").nth(number)
        expect(found).to_be_visible()
        found.scroll_into_view_if_needed()
        return found

    def output(self, cell):
        return self.page.locator(".jp-CodeCell").nth(cell).locator(".jp-OutputArea")

    def source(self, cell):
        return self.page.evaluate(f"{PANEL}.model.cells.get({cell}).sharedModel.getSource()")

    def run_cell(self, cell):
        self.page.evaluate(f"() => {{ {PANEL}.content.activeCellIndex = {cell}; }}")
        self.command("notebook:deselect-all")
        self.command("notebook:run-cell")

    def restart(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel().then(() => null)")

    def save(self):
        """Saves as Ctrl+S does, and returns the file's cells."""
        self.command("docmanager:save")
        return nbformat.read(self.path, 4).cells

    def shut_down(self):
        self.page.evaluate(f"{PANEL}.sessionContext.shutdown()")


@contextmanager
def redrawn(widget):
    """Waits for the view that answers whatever is done inside."""
    before = widget.get_attribute("data-revision")
    yield
    expect(widget).not_to_have_attribute("data-revision", before)
    expect(widget).to_have_attribute("data-pending", "false")
