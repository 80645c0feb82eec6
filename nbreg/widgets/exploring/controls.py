"""Where each control stands. The browser keeps no state of its own about the model."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from nbreg.design.editing import FORMS, Editor
from nbreg.inference.margins import plain_name
from nbreg.language.parser import parse
from nbreg.language.syntax import Chain, Name, Node, String
from nbreg.model.fitting import Model
from nbreg.model.registry import read_vcov, vcov_menu
from nbreg.model.vcov import Clustered
from nbreg.plots.focus import has_prediction_band
from nbreg.plots.log_axis import LogAxis
from nbreg.plots.look import BANDS
from nbreg.present.labels import variable_label
from nbreg.widgets import weighting
from nbreg.widgets.controller import Json
from nbreg.widgets.exploring.draft import Draft
from nbreg.widgets.exploring.exploration import Exploration
from nbreg.widgets.exploring.variables import read

LEVELS = [[str(level), f"{level:.0%}"] for level in (0.8, 0.9, 0.95, 0.99)]
_FAMILIES = {
    "": "Linear (OLS)",
    "logit": "Logit",
    "probit": "Probit",
    "poisson": "Poisson",
    "quasipoisson": "Quasi-Poisson",
}
_PANELS = {
    "residuals": "against fitted",
    "pearson": "each row's own",
    "qq": "Q-Q",
    "scale_location": "scale-location",
    "leverage": "leverage",
    "cooks": "Cook's distance",
    "residual_series": "over time",
    "acf": "autocorrelations",
    "series": "the series and its fit",
    "event": "the event study",
}
_REMARKS = {"plain": "", "square": "squared", "scale": "standardised"}


def _menu(value: str, labels: Mapping[str, str]) -> Json:
    return {"value": value, "choices": list(labels.items())}


def _names(side: Node | None) -> list[str]:
    return list(side.names) if side else []


def _predictor(editor: Editor, name: str, levels: list[str]) -> Json:
    form = editor.form(name)
    value = read(editor.frame, name)
    is_numeric = value is not None and value.kind in ("number", "date")
    forms = {key: each.label for key, each in FORMS.items() if is_numeric or not each.needs_numbers}
    partners = editor.partners.get(name, [])
    remarks = [_REMARKS.get(form, form), *(f"× {partner}" for partner in partners)]
    return {
        "remark": ", ".join(filter(None, remarks)),
        "form": _menu(form, forms),
        "levels": levels if form in ("plain", "factor") else [],
        "partners": partners,
    }


def _levels(model: Model) -> dict[str, list[str]]:
    """Of each column that enters as a factor, with its baseline first."""
    return {
        variable.names[0]: list(part.levels)
        for variable, part in model.design.parts.items()
        if part.levels and len(variable.names) == 1
    }


def _response_name(response: Node) -> str:
    match response:
        case Chain(("==",), (Name(name), String())):
            return name
    return plain_name(response)


def _picks(draft: Draft, model: Model) -> Json:
    editor = draft.editor
    formula = editor.formula
    levels = _levels(model)
    included = {name: _predictor(editor, name, levels.get(name, [])) for name in editor.own}
    endogenous = editor.principals(formula.endogenous)
    instruments = editor.principals(formula.instruments)
    for name in endogenous:
        included[name] = {"remark": "endogenous", "form": None, "levels": [], "partners": []}
    roles = dict.fromkeys(_names(formula.effects), "fixed effect")
    roles |= dict.fromkeys(_names(draft.random_group), "random effect")
    roles |= dict.fromkeys(instruments, "instrument")
    can_log = not draft.inputs["family"] and "logit" not in draft.families
    return {
        "response": _response_name(draft.response),
        "logged": draft.is_logged,
        "canLog": can_log or draft.is_logged,
        "included": list(included.items()),
        "roles": list(roles.items()),
        "effects": _names(draft.random_group or formula.effects),
        "exogenous": list(editor.own),
        "endogenous": endogenous,
        "instruments": instruments,
    }


def _family_menu(draft: Draft) -> Json | None:
    family = draft.inputs["family"]
    if not family and not draft.families:
        return None
    return _menu(family, {name: _FAMILIES[name] for name in ("", *draft.families)})


def _effects_menu(draft: Draft) -> Json | None:
    formula = draft.editor.formula
    is_random = draft.random_group is not None
    is_linear = not (formula.endogenous or draft.inputs["family"])
    if not is_random and (len(formula.effect_list) != 1 or not is_linear):
        return None
    return _menu("random" if is_random else "fixed", {"fixed": "fixed", "random": "random"})


def _serial_menu(draft: Draft) -> Json | None:
    formula = draft.editor.formula
    errors = draft.inputs["errors"]
    is_plain = not (formula.effects or formula.endogenous or draft.inputs["family"])
    if draft.random_group is not None or not (errors or is_plain):
        return None
    return _menu(errors, {"": "independent", "ar1()": "AR(1), by Prais-Winsten"})


@cache
def _vcov_kind(text: str) -> str:
    return read_vcov(parse(text)).kind


def _vcov_menu(draft: Draft, model: Model) -> Json:
    """Clusters have a picker of their own, so "clustered" is listed only while there are some.

    What can't be read is listed as it was typed, so that any other choice is a change.
    """
    vcov = draft.vcov
    labels = {}
    for choice in vcov_menu(model.result):
        if choice.value != "cluster":
            is_chosen = _vcov_kind(choice.value) == vcov.kind
            labels[vcov.text if is_chosen else choice.value] = choice.label
        elif vcov.clusters:
            clustered = Clustered(vcov.clusters)
            labels[clustered.text] = clustered.label
    chosen = vcov.text if draft.typed_vcov else draft.inputs["vcov"]
    labels.setdefault(chosen, vcov.label if draft.typed_vcov else chosen)
    return _menu(chosen, labels)


def _lags(draft: Draft) -> str | None:
    """As typed, where they can't be read."""
    text = draft.vcov.text if draft.typed_vcov else draft.inputs["vcov"]
    found = re.fullmatch(r"NW\((.*)\)", text)
    return found[1] if found else None


def _weighting(draft: Draft) -> Json:
    """What weights assume of the variance holds for a linear model alone."""
    described = weighting.described(draft.inputs["weights"])
    return described | {"assumes": ""} if draft.inputs["family"] else described


def _typed_subset(draft: Draft) -> str:
    subset = draft.subset
    if not subset.is_pointed or subset.text != draft.inputs["subset"]:
        return str(draft.inputs["subset"])
    return subset.typed.text if subset.typed else ""


def _panel_menu(panel: str, model: Model) -> Json:
    unsuited = {"pearson"} if model.is_linear else set()
    if not model.design.layouts:
        unsuited.add("event")
    if not model.supports("leverage"):
        unsuited |= {"leverage", "cooks"}
    offered = {key: label for key, label in _PANELS.items() if key == panel or key not in unsuited}
    return _menu(panel, offered)


def controls(draft: Draft, state: Exploration) -> dict[str, Any]:
    model = state.fits.model
    bands = [band for band in BANDS if band != "prediction" or has_prediction_band(model)]
    along = {plain_name(node): variable_label(node) for node in state.fits.focus_choices}
    return {
        "picks": _picks(draft, model),
        "familyMenu": _family_menu(draft),
        "effectsMenu": _effects_menu(draft),
        "serialMenu": _serial_menu(draft),
        "vcovMenu": _vcov_menu(draft, model),
        "lags": _lags(draft),
        "clusters": [plain_name(node) for node in draft.vcov.clusters],
        "weighting": _weighting(draft),
        "typedSubset": _typed_subset(draft),
        "bandMenu": _menu(state.look.band, {band: band for band in bands}),
        "panelMenu": _panel_menu(draft.inputs["panel"], model),
        "canLogAxis": bool(LogAxis.in_model(model, state.focus)) and not state.main.added_variable,
        "focusMenu": _menu(plain_name(state.focus) if state.focus else "", along),
    }
