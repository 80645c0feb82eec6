"""The Specifications view: one coefficient, under every subset of the optional terms."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from nbreg.errors import NbregError
from nbreg.inference.margins import plain_name
from nbreg.language.syntax import Name, Node, String, call
from nbreg.present.code import model_call, python_code
from nbreg.present.labels import coefficient_labels
from nbreg.present.r_code import r_code
from nbreg.report import as_json, numbers
from nbreg.teach.specifications import Specifications
from nbreg.teach.specifications.curve import Curve
from nbreg.teach.specifications.fitting import Coefficient, Limits, Report, slope_names
from nbreg.teach.specifications.options import Option, Product, read_options, usual_options
from nbreg.widgets.controller import Json
from nbreg.widgets.exploring.coefficients import focuses
from nbreg.widgets.exploring.draft import Draft
from nbreg.widgets.exploring.fits import Fits

_LIVE = Limits(models=4096, refits=1024, rows=500_000_000)
_NONE = "1"  # an empty `optional` stands for the model's other terms


def _summed(options: Iterable[Option]) -> str:
    return " + ".join(option.text for option in options) or _NONE


def _beyond(options: list[Option], terms: Iterable[Product]) -> list[Product]:
    return [term for term in terms if not any(option.holds(term) for option in options)]


@dataclass(frozen=True)
class Specifying:
    """Nothing is fitted until it is looked at. An empty `term` follows the main plot."""

    fits: Fits
    focus: Node | None
    term: str
    optional: str
    level: float
    report: Report = field(compare=False)

    @cached_property
    def name(self) -> str:
        model = self.fits.model
        along = plain_name(self.focus) if self.focus else None
        plotted = zip(model.design.names, focuses(self.fits), strict=True)
        first = next((name for name, focus in plotted if focus == along), "")
        return self.term or first or next(iter(slope_names(model)), "")

    @cached_property
    def studied(self) -> Coefficient:
        if not self.name:
            raise NbregError("Tick the predictor whose estimate you want to follow.")
        return Coefficient.named(self.name, self.fits.model)

    @cached_property
    def options(self) -> list[Option]:
        """They follow the model: what is built on an optional term is optional too.

        What has since become the response, or a part of the term under study, is passed over.
        """
        model = self.fits.model
        if not self.name:
            return []
        if not self.optional:
            return usual_options(model, self.studied.variables)
        studied = self.studied.variables
        responses = set(map(Name, model.spec.formula.response.names))
        options = [
            option
            for option in read_options(self.optional, model)
            if all(map(responses.isdisjoint, option.terms))
            and not (option.holds(studied) or option.underlies(studied))
        ]
        free = _beyond(options, model.terms.terms)
        built = [term for term in free if any(option.underlies(term) for option in options)]
        return [*options, *(Option((term,)) for term in built)]

    @cached_property
    def _outcome(self) -> Specifications | str:
        try:
            arguments = (self.fits.model, self.studied, self.options, self.level)
            if not self.options:
                return "Add optional terms, and every model with or without them is fitted."
            return Specifications(Curve.of(*arguments, _LIVE, self.report))
        except NbregError as error:
            return error.message

    @property
    def found(self) -> Specifications | None:
        return None if isinstance(self._outcome, str) else self._outcome

    def required(self) -> Specifications:
        if isinstance(self._outcome, str):
            raise NbregError(self._outcome)
        return self._outcome

    # For the browser.

    def _offered(self, columns: Iterable[str]) -> list[tuple[str, str]]:
        """The model's terms, then the columns that it lacks."""
        model = self.fits.model
        terms = [term for term in model.terms.terms if set(term) != set(self.studied.variables)]
        used = model.spec.formula.node.names
        terms += [(Name(name),) for name in columns if name not in used]
        free = (Option((term,)) for term in _beyond(self.options, terms))
        studied = self.studied.variables
        return [(option.text, option.label) for option in free if not option.underlies(studied)]

    def view(self, columns: Iterable[str]) -> Json:
        design = self.fits.model.design
        labels = list(zip(design.names, coefficient_labels(design), strict=True))
        found = self.found
        return {
            "termMenu": {"value": self.name, "choices": labels[design.intercept :]},
            "optional": [option.text for option in self.options],
            "offered": self._offered(columns) if self.name else [],
            "scene": as_json.scene(found.scene if found else str(self._outcome)),
            "sentence": found.sentence if found else "",
            "table": as_json.table(found.table) if found else None,
        }

    def details(self, rank: int) -> Json:
        """What hovering shows. The pointer may be on a plot that has just been replaced."""
        values = []
        if self.found and rank < self.found.curve.size:
            curve = self.found.curve
            estimate, _, _, p, lower, upper = curve.tidy[:, rank].tolist()
            flagged = zip(curve.choices.options, curve.included[:, rank], strict=True)
            labels = [option.label for option, is_in in flagged if is_in]
            values = [
                ("estimate", numbers.brief(estimate)),
                ("interval", f"{numbers.brief(lower)} to {numbers.brief(upper)}"),
                ("p", numbers.p_value(p)),
                ("with", ", ".join(labels) or "no optional term"),
            ]
        return {"row": rank, "label": f"Model {rank + 1:,}", "values": values}

    def code(self, form: str) -> str:
        model = self.fits.model
        optional = _summed(self.options)
        if form == "r":
            return f"# The present model alone.\n{r_code(model)}"
        if form == "python":
            *opening, fitting = python_code(model).splitlines()
            level = "" if self.level == 0.95 else f", level={self.level}"
            last = f"nbreg.specifications(fit, {self.name!r}, {optional!r}{level})"
            return "\n".join([*opening, f"fit = {fitting}", last])
        level = "" if self.level == 0.95 else f", level = {self.level}"
        arguments = f"{model_call(model)}, {String(self.name).text}, ~ {optional}{level}"
        return f"%lm specifications({arguments})"

    # What the controls do.

    def toggled(self, draft: Draft, text: str, wanted: bool) -> Draft:
        """A term that is to stay in every model keeps those that it is built on."""
        named = read_options(text, self.fits.model)
        options = [option for option in self.options if option.text != text]
        if wanted:
            return draft.setting(optional=_summed([*options, *named]))
        staying = [term for term in self.fits.model.terms.terms if not _beyond(named, [term])]
        kept = [option for option in options if not any(map(option.underlies, staying))]
        return draft.setting(optional=_summed(kept))

    def opened(self, draft: Draft, rank: int) -> Draft:
        """The model at this place, on the curve's rows. The curve stays as it is."""
        curve = self.required().curve
        if rank >= curve.size:
            raise NbregError("The models have changed since that click. Choose again.")
        formula = curve.choices.formula_of(int(curve.subsets[rank]))
        draft = draft.setting(
            formula=formula.text, term=self.name, optional=_summed(self.options), tab="results"
        )
        lacking = [each for each in curve.costly if each not in formula.terms.variables]
        if not lacking:
            return draft
        condition = call("complete.cases", *lacking)
        notice = f"To keep to the rows that all the models have, Subset now has `{condition.text}`."
        return replace(draft.requiring(condition), notice=notice)
