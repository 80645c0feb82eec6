"""Runs a notebook in a kernel, which then computes its widgets' views."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from nbreg.errors import NbregError

_QUIET = "--IPKernelApp.log_level=ERROR"
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def uncoloured(text: str) -> str:
    return _COLOURS.sub("", text)


def kernel_for(notebook: NotebookNode, notes: list[str]) -> str:
    """The notebook's own kernel, or this Python where the computer lacks that."""
    spec = notebook.metadata.get("kernelspec", {})
    language = spec.get("language") or "python"
    if language.lower() != "python":
        raise NbregError(
            f"The notebook's language is {language}, and only Python notebooks can be published."
            " Put R code in `%%lm` cells: `nbreg import` does that for an .Rmd or .R file."
        )
    name = str(spec.get("name") or NATIVE_KERNEL_NAME)
    if name.lower() in KernelSpecManager().find_kernel_specs():
        return name
    notes.append(
        f"This computer has no kernel `{name}`, so the notebook ran on nbreg's own Python."
    )
    return NATIVE_KERNEL_NAME


def _module(name: str) -> str:
    """An expression for it that leaves the notebook's variables alone."""
    return f"__import__('importlib').import_module({name!r})"


class _Client(NotebookClient):
    def process_message(
        self, msg: dict[str, Any], cell: NotebookNode, cell_index: int
    ) -> NotebookNode | None:
        """Answering an Output widget can swallow the signal that the cell's reply has come.

        The signal is edge-triggered, and asking the socket for its events renews it.
        """
        try:
            return super().process_message(msg, cell, cell_index)
        finally:
            connection: Any = self.kc
            connection.shell_channel.socket.get(zmq.EVENTS)


class Kernel:
    def __init__(self, client: NotebookClient) -> None:
        self._client = client

    @property
    def widgets(self) -> dict[str, dict[str, Any]]:
        """The state of every ipywidget that has been made, by its model's id."""
        return self._client.widget_state

    def run(self, index: int) -> None:
        """Fills in the cell's outputs. An error is one of them."""
        self._client.execute_cell(self._client.nb.cells[index], index)

    def _evaluated(self, expression: str) -> dict[str, Any]:
        connection: Any = self._client.kc
        request = connection.execute("", silent=True, user_expressions={"value": expression})
        reply: Any = self._client.wait_for_reply(request)
        return dict(reply["content"]["user_expressions"]["value"])

    def echo(self, is_on: bool) -> None:
        """Whether `%%lm` repeats statements above their results. A kernel may have no nbreg."""
        self._evaluated(f"setattr({_module('nbreg.r.transcript')}.Transcript, 'echoes', {is_on})")

    def section(self, model: str, seconds: float, size: float, code: str | None) -> dict[str, Any]:
        """What `web_page.published` gives for one of nbreg's widgets."""
        arguments = f"{model!r}, {seconds}, {size}, {code!r}"
        answer = self._evaluated(f"{_module('nbreg.widgets.web_page')}.published({arguments})")
        if answer["status"] != "ok":
            raise NbregError(uncoloured(answer["evalue"]))
        return dict(answer["data"]["application/json"])


@contextmanager
def started(
    notebook: NotebookNode, name: str, folder: Path, seconds: int | None = None
) -> Iterator[Kernel]:
    """A cell is interrupted after `seconds`."""
    client = _Client(notebook, kernel_name=name, allow_errors=True, extra_arguments=[_QUIET])
    client.timeout, client.interrupt_on_timeout = seconds, True
    environment = os.environ | {"NBREG_STATIC": "0"}
    with ExitStack() as stack:
        try:
            stack.enter_context(client.setup_kernel(cwd=str(folder), env=environment))
        except (OSError, RuntimeError) as error:
            raise NbregError(
                f"The kernel `{name}` can't start ({error}). Choose another in Jupyter, and save"
                " the notebook."
            ) from None
        try:
            yield Kernel(client)
        except DeadKernelError:
            raise NbregError(
                "The kernel died, perhaps for lack of memory. Run the notebook in Jupyter to see"
                " where."
            ) from None
