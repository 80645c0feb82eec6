"""The explorer's results, for the browser, the clipboard and the saved notebook."""

from __future__ import annotations

from collections.abc import Mapping

from nbreg.present.code import lm_line, python_code
from nbreg.present.left_out import Subset, in_words
from nbreg.present.r_code import r_code
from nbreg.report import as_json
from nbreg.report.page import Code, Displayable
from nbreg.widgets.controller import Json
from nbreg.widgets.exploring.coefficients import terms
from nbreg.widgets.exploring.exploration import Exploration
from nbreg.widgets.exploring.fits import Fits
from nbreg.widgets.exploring.pins import Pinned

EXPORTS = {
    "lm": "%lm line",
    "python": "Python",
    "r": "R",
    "latex": "LaTeX table",
    "word": "Table for Word",
    "sheet": "Numbers for Excel",
}
_CODE = {"lm": lm_line, "python": python_code, "r": r_code}


def exported(form: str, state: Exploration, pinned: Pinned) -> str:
    """The table to copy is that of the specifications on view, or else the pinned one."""
    curve = state.curve
    if form in _CODE:
        return state.specifying.code(form) if curve else _CODE[form](state.fits.model)
    if form == "sheet":
        tidy = state.fits.fit.tidy(state.look.level).reset_index(names="term")
        frame = curve.results if curve else tidy
        return frame.to_csv(sep="\t", index=False, float_format="%.10g", lineterminator="\n")
    table = curve.table if curve else pinned.readable if pinned else state.table
    return table.to_latex() if form == "latex" else table.to_html()


def coefficients(state: Exploration) -> Json:
    return {"table": as_json.table(state.table), "terms": terms(state.fits, state.look.level)}


def pins(pinned: Pinned, unfit: Mapping[str, str]) -> Json | None:
    if not pinned and not unfit:
        return None
    return {
        "table": as_json.table(pinned.readable) if pinned else None,
        "unfit": list(unfit.items()),
        "lines": [lm_line(fit.model) for fit in pinned],
    }


def _left_out(fits: Fits, subset: Subset) -> str:
    """Rows that can't be left out must still have their button to be put back."""
    if not subset.is_pointed:
        return ""
    return f"{in_words(fits.model.sample)[1] or 'Rows left out'}."


def appraisal(state: Exploration) -> Json:
    """What takes further passes over the rows."""
    effects = state.effects
    return {"checks": state.fits.checks, "effects": effects and as_json.table(effects)}


def diagnostics(state: Exploration, subset: Subset) -> Json:
    """On large data the checks and effects wait until the controls have settled."""
    waiting = {"checks": None, "effects": None}
    return (appraisal(state) if state.fits.is_small else waiting) | {
        "main": as_json.scene(state.main.scene),
        "side": as_json.scene(state.side.scene),
        "reading": state.main.reading,
        "leftOut": _left_out(state.fits, subset),
    }


def saved_tables(state: Exploration, pinned: Pinned) -> list[Displayable]:
    tables: list[Displayable] = [Code(lm_line(state.fits.model)), state.table]
    if state.effects:
        tables.append(state.effects)
    if state.curve:
        tables.append(state.curve.table)
    if pinned:
        lines = [f"({at}) {lm_line(fit.model)}" for at, fit in enumerate(pinned, start=1)]
        tables += [pinned.readable, Code("\n".join(lines))]
    return tables
