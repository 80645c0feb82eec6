"""Scenes in a pyplot figure, which a notebook shows once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nbreg.report import as_figure
from nbreg.report.scene import Scene


def _display_and_close(figure: Figure) -> None:
    from IPython.display import display

    del vars(figure)["_ipython_display_"]
    display(figure)
    plt.close(figure)


def in_pyplot(scenes: Sequence[Scene], ax: Axes | None) -> Figure:
    if ax is None:
        figure = as_figure.figure(scenes, partial(plt.figure, FigureClass=as_figure.NotebookFigure))
    else:
        figure = as_figure.draw_in(scenes, ax)
    # The inline backend shows every open figure when a cell ends. One that is also the cell's
    # value would show twice, so its first display closes it.
    if figure.canvas.manager is not None and "inline" in plt.get_backend():
        vars(figure)["_ipython_display_"] = partial(_display_and_close, figure)
    return figure
