"""`plot`. To add a kind, write a function from a fit to a `Scene` and enter it in `PANELS`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nbreg.errors import NbregError, as_typed, did_you_mean, listing, one_of, takes_words
from nbreg.language.syntax import Name, Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import expression
from nbreg.plots import events, influence, residuals, time
from nbreg.plots.coefficients import coefficient_scene
from nbreg.plots.drawn import Drawn
from nbreg.plots.fitted import fit_scene
from nbreg.plots.focus import checked_focus, unlogged
from nbreg.plots.look import BANDS, Look
from nbreg.present.comparison import named_fits
from nbreg.report.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS: dict[str, Callable[[Model, Node | None, Look], Scene]] = {
    "residuals": residuals.residual_scene,
    "pearson": residuals.pearson_scene,
    "qq": residuals.qq_scene,
    "scale_location": residuals.scale_location_scene,
    "leverage": influence.leverage_scene,
    "cooks": influence.cooks_scene,
    "cooks_leverage": influence.cooks_leverage_scene,
    "added_variable": influence.added_variable_scene,
    "series": time.series_scene,
    "residual_series": time.residual_series_scene,
    "acf": time.acf_scene,
    "event": events.event_panel,
}
KINDS = ("fit", *PANELS, "coefficients", "diagnostics")
_NUMBERED = ("pearson", "qq", "scale_location", "cooks", "leverage", "cooks_leverage")  # as in R
_OPTIONS = ("kind", "x", "ax", "which", "band", "level", "loess", "colour", "weighted")


def variable(model: Model, given: object, what: str) -> Node | None:
    """A column's or a coefficient's name as it stands, or else an expression."""
    if given is None or (isinstance(given, str) and not given):
        return None
    if not isinstance(given, str) or any(given == node.text for node in model.design.parts):
        return expression(given, what)
    is_name = given in model.sample.frame or given in model.design.names
    return Name(given) if is_name else expression(given, what)


def _labelled(fits: Sequence[object], named: dict[str, Any]) -> list[tuple[str, Model]]:
    """Unnamed fits go by what tells them apart: the estimator, or else the formula."""
    for name, given in named.items():
        if not isinstance(given, Fit):
            options = listing((f"`{option}`" for option in _OPTIONS), len(_OPTIONS))
            advice = did_you_mean(name, _OPTIONS) or f" Its options are {options}."
            raise NbregError(f"`plot` has no option `{name}`.{advice}")
    titled = [(title, fit.model) for title, fit in named_fits(fits, named)]
    models = [model for _, model in titled]
    estimators = [model.result.name for model in models]
    formulas = [model.spec.formula.text for model in models]
    for labels in (estimators, formulas):
        if not named and len(set(labels)) == len(models):
            return list(zip(labels, models, strict=True))
    return titled


def numbered_panels(which: object) -> list[str]:
    """R's numbers for the diagnostics, or the kinds' names."""
    panels = []
    for each in np.ravel(np.array(which, dtype=object)):
        if isinstance(each, str):
            panels.append(one_of("which", each, PANELS))
        elif each in range(1, len(_NUMBERED) + 1):
            panels.append(_NUMBERED[int(each) - 1])
        else:
            raise NbregError(
                f"`which` can't be {as_typed(each)}. Give numbers from 1 to 6, as in R."
            )
    if not panels:
        raise NbregError("`which` is empty. Give numbers from 1 to 6, as in R.")
    return panels


def _diagnostics(models: list[tuple[str, Model]], which: object, look: Look) -> list[Scene]:
    if len(models) > 1:
        raise NbregError("The diagnostics are for one fit. Plot each in turn.")
    model = models[0][1]
    panels = ["residuals", "qq", "scale_location"]
    if which is not None:
        panels = numbered_panels(which)
    elif model.supports("leverage"):
        panels.append("leverage")
    look = replace(look, loess=True, labels=True)
    return [PANELS[panel](model, None, look) for panel in panels]


def _fit_scene(models: list[tuple[str, Model]], x: Node | None, look: Look) -> Scene:
    if len({model.spec.formula.response for _, model in models}) > 1:
        raise NbregError(
            "These fits have different responses, so they can't share a plot. Plot them apart."
        )
    first = models[0][1]
    x, log = unlogged(first, x)
    focus = checked_focus(first, x)
    for _, model in models:
        checked_focus(model, focus)
    if len(models) == 1 and not first.is_linear:
        with suppress(NbregError):  # a response of two named levels has no OLS line
            line = estimate(replace(first.spec, family=None), first.sample.frame)
            models = [(line.result.name, line), *models]
    return fit_scene(models, focus, replace(look, log=log))


def scenes(
    *fits: Fit | Drawn | str,
    kind: str | None = None,
    x: str | None = None,
    which: object = None,
    band: str | None = "confidence",
    level: float = 0.95,
    loess: bool = False,
    colour: str | None = None,
    color: str | None = None,
    weighted: bool = True,
    **named: Fit,
) -> list[Scene]:
    """What `plot` draws."""
    if fits and isinstance(fits[0], Drawn):
        if fits[1:] or any([kind, x, which, loess, colour, color, named, level != 0.95]):
            raise NbregError("This result has one plot, which takes no option but `ax`.")
        return [fits[0].scene]
    if fits and isinstance(fits[-1], str) and kind is None and (len(fits) > 1 or named):
        kind = fits[-1]
        fits = fits[:-1]
    kind = one_of("kind", kind or ("fit" if which is None else "diagnostics"), KINDS)
    if which is not None and kind != "diagnostics":
        raise NbregError("`which` chooses among the diagnostics. Give it or `kind`, not both.")
    models = _labelled(fits, named)
    last = models[-1][1]
    across = variable(last, x, "x")
    last.reference.critical(level)  # refuses a level outside 0 to 1
    look = Look(
        level=level,
        band=one_of("band", band or "none", BANDS),
        loess=bool(loess),
        colour=variable(last, color if colour is None else colour, "colour"),
        weighted=bool(weighted),
    )
    if kind == "fit":
        return [_fit_scene(models, across, look)]
    if kind == "coefficients":
        return [coefficient_scene(models, across, level)]
    if kind == "event":
        return [events.event_scene(models, across, level)]
    if kind == "diagnostics":
        return _diagnostics(models, which, look)
    drawn = [PANELS[kind](model, across, look) for _, model in models]
    if len(models) == 1:
        return drawn
    titled = zip(drawn, models, strict=True)
    return [replace(scene, title=f"{scene.title}: {label}") for scene, (label, _) in titled]


@takes_words(kind=KINDS, band=BANDS, which=PANELS)
def plot(
    *fits: Fit | Drawn | str,
    kind: str | None = None,
    x: str | None = None,
    ax: Axes | None = None,
    which: int | Sequence[int] | None = None,
    band: str | None = "confidence",
    level: float = 0.95,
    loess: bool = False,
    colour: str | None = None,
    weighted: bool = True,
    **named: Any,
) -> Figure:
    """Plot one fit, several, or the result of `specifications`, in a pyplot figure.

    `kind`, which may also follow the fits, is "fit" (the default), "coefficients", "event",
    "diagnostics", "residuals", "pearson", "qq", "scale_location", "leverage", "cooks",
    "cooks_leverage", "added_variable", "series", "residual_series" or "acf". `which` picks
    diagnostics by R's numbers. `x` chooses the variable, or with "log(x)" a log axis, and `colour`
    (or `color`) one to colour by. `ax` is an Axes to draw in, or an array of one per panel. The
    residuals of a weighted fit are multiplied by √w unless `weighted` is False.

    >>> figure = nbreg.plot(nbreg.lm("lifeExp ~ year", nbreg.dataset("gapminder")), loess=True)
    >>> figure.axes[0].get_xlabel()
    'year'
    """
    from nbreg.plots import showing

    drawn = scenes(
        *fits,
        kind=kind,
        x=x,
        which=which,
        band=band,
        level=level,
        loess=loess,
        colour=colour,
        weighted=weighted,
        **named,
    )
    return showing.in_pyplot(drawn, ax)
