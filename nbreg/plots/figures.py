"""`plot`. To add a kind, write a function from a fit to a `Scene` and enter it in `PANELS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from nbreg.errors import NbregError, one_of
from nbreg.language.syntax import Name, Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.spec import expression
from nbreg.plots import residuals
from nbreg.plots.coefficients import coefficient_scene
from nbreg.plots.fitted import Look, checked_focus, fit_scene
from nbreg.present.comparison import named_fits
from nbreg.report.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS: dict[str, Callable[[Model, Node | None, Look], Scene]] = {
    "residuals": residuals.residual_scene,
    "qq": residuals.qq_scene,
    "scale_location": residuals.scale_location_scene,
    "leverage": residuals.leverage_scene,
    "added_variable": residuals.added_variable_scene,
}
_DIAGNOSTICS = ("residuals", "qq", "scale_location", "leverage")
BANDS = ("confidence", "prediction", "none")


def variable(model: Model, given: object, what: str) -> Node | None:
    """A column's or a coefficient's name as it stands, or else an expression."""
    if given is None or (isinstance(given, str) and not given):
        return None
    is_name = isinstance(given, str) and (
        given in model.sample.frame or given in model.design.names
    )
    if is_name and all(given != node.text for node in model.design.parts):
        return Name(str(given))
    return expression(given, what)


def _labelled(fits: tuple[Fit, ...], named: dict[str, Fit]) -> list[tuple[str, Model]]:
    """Unnamed fits go by what tells them apart: the estimator, or else the formula."""
    titled = [(title, fit.model) for title, fit in named_fits(fits, named)]
    models = [model for _, model in titled]
    for labels in (
        [model.estimator for model in models],
        [model.spec.formula.text for model in models],
    ):
        if not named and len(set(labels)) == len(models):
            return list(zip(labels, models, strict=True))
    return titled


def _scenes(models: list[tuple[str, Model]], kind: str, x: Node | None, look: Look) -> list[Scene]:
    last = models[-1][1]
    if kind == "coefficients":
        return [coefficient_scene(models, look.level)]
    if kind == "fit":
        if len({model.spec.formula.response for _, model in models}) > 1:
            raise NbregError(
                "These fits have different responses, so they can't share a plot. Plot them apart."
            )
        focus = checked_focus(models[0][1], x)
        for _, model in models:
            checked_focus(model, focus)
        return [fit_scene(models, focus, look)]
    if kind != "diagnostics":
        scenes = [(label, PANELS[kind](model, x, look)) for label, model in models]
        return [
            replace(scene, title=f"{scene.title}: {label}") if models[1:] else scene
            for label, scene in scenes
        ]
    if models[1:]:
        raise NbregError("The diagnostics are for one fit. Plot each in turn.")
    return [
        PANELS[panel](last, None, replace(look, loess=True, labels=True)) for panel in _DIAGNOSTICS
    ]


def plot(
    *fits: Fit,
    kind: str = "fit",
    x: str | None = None,
    ax: Axes | None = None,
    band: str | None = "confidence",
    level: float = 0.95,
    loess: bool = False,
    colour: str | None = None,
    weighted: bool = True,
    **named: Fit,
) -> Figure:
    """A matplotlib figure of one fit, or of several.

    `kind` is "fit", "residuals", "qq", "scale_location", "leverage", "added_variable", "coefficients" or
    "diagnostics". `x` chooses the variable across. `ax` is an Axes to draw in, or an array of one per panel.
    The residuals of a weighted fit are multiplied by √w unless `weighted` is False.

    >>> figure = nbreg.plot(nbreg.lm("lifeExp ~ year", nbreg.dataset("gapminder")), loess=True)
    >>> figure.axes[0].get_xlabel()
    'year'
    """
    from nbreg.report import as_figure

    one_of("kind", kind, ["fit", *PANELS, "coefficients", "diagnostics"])
    models = _labelled(fits, named)
    last = models[-1][1]
    look = Look(
        level,
        one_of("band", band or "none", BANDS),
        bool(loess),
        variable(last, colour, "colour"),
        weighted=bool(weighted),
    )
    scenes = _scenes(models, kind, variable(last, x, "x"), look)
    return as_figure.figure(scenes) if ax is None else as_figure.draw_in(scenes, ax)
