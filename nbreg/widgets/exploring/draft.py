"""The model that the controls describe, whether or not it can be fitted, and their edits of it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.design.editing import Editor
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError
from nbreg.inference.margins import plain_name
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Chain, Name, Node, String, call
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.registry import read_vcov
from nbreg.model.spec import Spec
from nbreg.model.vcov import Classical, Vcov
from nbreg.plots.fitted import is_binary
from nbreg.present.left_out import Subset, both
from nbreg.present.reading import logged
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.values import Factor, Value
from nbreg.widgets.exploring.losses import lost_terms, replaced_errors

MODEL_INPUTS = ("formula", "family", "weights", "subset", "errors", "vcov")
_BINARY_FAMILIES = ("logit", "probit")
_COUNT_FAMILIES = ("poisson", "quasipoisson")


def model_inputs(spec: Spec) -> dict[str, str]:
    """The texts of the explorer's traits for this model."""
    return {
        "formula": spec.formula.text,
        "family": spec.family.text if spec.family else "",
        "weights": spec.weights.text if spec.weights else "",
        "subset": spec.subset.text if spec.subset else "",
        "errors": spec.errors.node.text if spec.errors else "",
        "vcov": spec.vcov.text,
    }


def random_group(errors: Node | None) -> Node | None:
    match errors:
        case Call("random", [group]):
            return group.value
    return None


def families_for(value: Value | None) -> tuple[str, ...]:
    """Those that suit a response, besides the linear model."""
    if value is None or value.kind == "date":
        return ()
    if isinstance(value, Factor):
        return _BINARY_FAMILIES if len(value.without_unused().keys) == 2 else ()
    first = value.floats[:50]
    if value.values.ndim > 1 or (first > np.floor(first)).any():
        return ()
    known = value.floats[np.isfinite(value.floats)]
    if is_binary(known):
        return _BINARY_FAMILIES
    return _COUNT_FAMILIES if known.min() >= 0 and (known == np.floor(known)).all() else ()


@dataclass(frozen=True, eq=False)
class Draft:
    """`inputs` are the traits. Where one can't be read, the last good model's part stands in.

    Each edit gives a new draft, whose `notice` tells of anything that the user did not ask for.
    An edit that makes no sense raises.
    """

    inputs: Mapping[str, Any]
    frame: Frame
    last_good: Spec
    notice: str = field(default="", kw_only=True)

    @cached_property
    def editor(self) -> Editor:
        with suppress(NbregError):
            editor = Editor(Formula.of(parse(self.inputs["formula"])), self.frame)
            known = self.last_good.formula.node.names
            if all(
                name in self.frame or name in self.frame.outside or name in known
                for name in editor.own
            ):
                return editor
        return Editor(self.last_good.formula, self.frame)

    @cached_property
    def subset(self) -> Subset:
        with suppress(NbregError):
            return Subset.of(self.inputs["subset"])
        return Subset.of(model_inputs(self.last_good)["subset"])

    @cached_property
    def typed_vcov(self) -> Vcov | None:
        text = self.inputs["vcov"].strip()
        with suppress(NbregError):
            return Classical() if text in ("", "iid") else read_vcov(parse(text))
        return None

    @property
    def vcov(self) -> Vcov:
        return self.typed_vcov or self.last_good.vcov

    @cached_property
    def random_group(self) -> Node | None:
        with suppress(NbregError):
            return random_group(parse(self.inputs["errors"])) if self.inputs["errors"] else None
        return None

    @property
    def response(self) -> Node:
        """Without any logarithm."""
        response = self.editor.formula.response
        return logged(response) or response

    @property
    def is_logged(self) -> bool:
        return self.response != self.editor.formula.response

    @cached_property
    def families(self) -> tuple[str, ...]:
        with suppress(NbregError):
            if not self.is_logged:
                return families_for(evaluate(self.response, self.frame, None))
        return ()

    def setting(self, **inputs: str) -> Draft:
        return replace(self, inputs={**self.inputs, **inputs})

    def edit(self, name: str, *arguments: Any) -> Draft:
        """One of the editor's own edits."""
        edited = getattr(self.editor, name)(*arguments)
        for column in self.response.names:
            if _explains(edited.formula, column) and not _explains(self.editor.formula, column):
                raise NbregError(f"`{column}` is the response, so it can't also explain it.")
        asked = arguments[:2] if name == "interact" else arguments[:1]
        return self._with_formula(edited, set(asked))

    def respond(self, name: str) -> Draft:
        """The logarithm and the family stay, if the new response allows them."""
        value = evaluate(Name(name), self.frame, None)
        response: Node = Name(name)
        notice = ""
        if isinstance(value, Factor):
            response = _second_level(Name(name), value)
        elif self.is_logged and np.fmin.reduce(value.floats) > 0:
            response = call("log", response)
        if self.is_logged and not logged(response):
            notice = f"`{name}` is not positive in every row, so it has no logarithm."
        draft = self._with_formula(self.editor.respond(response), {name})
        if self.random_group == Name(name):
            draft = draft.setting(errors="")
        if draft.inputs["family"] and draft.inputs["family"] not in draft.families:
            notice = (
                f"A {self.inputs['family']} model doesn't suit `{name}`, so this one is linear."
            )
            draft = draft.setting(family="")
        return replace(draft, notice=f"{notice} {draft.notice}".strip())

    def log_response(self, wanted: bool) -> Draft:
        response = call("log", self.response) if wanted else self.response
        return self.setting(formula=replace(self.editor.formula, response=response).text)

    def absorb(self, name: str, wanted: bool) -> Draft:
        if self.random_group is None:
            return self.edit("absorb", name, wanted)
        if wanted:
            raise NbregError(
                "Random effects are for one grouping. Treat them as fixed to add more."
            )
        return self.setting(errors="")

    def treat_effects(self, kind: str) -> Draft:
        """The one grouping's effects, as "fixed" or "random"."""
        formula = self.editor.formula
        if kind == "random" and len(formula.effect_list) == 1:
            errors = call("random", formula.effect_list[0])
            return self.setting(formula=replace(formula, effects=None).text, errors=errors.text)
        if kind == "fixed" and self.random_group is not None:
            return self.setting(formula=replace(formula, effects=self.random_group).text, errors="")
        return self

    def cluster(self, name: str, wanted: bool) -> Draft:
        ways = [node.text for node in self.vcov.clusters if plain_name(node) != name]
        if wanted:
            ways.append(Name(name).text)
        if len(ways) > 2:
            raise NbregError("Clusters go one or two ways. Remove one first.")
        vcov = read_vcov(parse(f"~{' + '.join(ways)}")) if ways else Classical()
        if isinstance(self.vcov, Bootstrap):
            vcov = _drawing(self.vcov, vcov.clusters)
        return replace(
            self.setting(vcov=vcov.text), notice=replaced_errors(self.vcov, vcov) if wanted else ""
        )

    def choose_errors(self, text: str) -> Draft:
        """The bootstrap draws any clusters."""
        draft = self.setting(vcov=text)
        vcov = draft.vcov
        if isinstance(vcov, Bootstrap):
            vcov = _drawing(vcov, vcov.clusters or self.vcov.clusters)
        return replace(self.setting(vcov=vcov.text), notice=replaced_errors(self.vcov, vcov))

    def with_subset(self, subset: Subset) -> Draft:
        typed = subset.typed if subset.is_pointed else None
        if typed and evaluate(typed, self.frame, None, positions=True).kind != "logical":
            raise NbregError(
                "Rows can't be left out of a subset of row numbers. Write it as a condition."
            )
        return self.setting(subset=subset.text)

    def requiring(self, condition: Node) -> Draft:
        """With the rows that also meet `condition`."""
        typed = self.subset.typed
        if typed is None:
            return self.with_subset(replace(self.subset, typed=condition))
        value = evaluate(typed, self.frame, None, positions=True)
        if value.kind != "logical":
            is_dropping = bool((numbers(value) < 0).any())
            typed = parse(
                f"!(row_number() %in% -({typed.text}))"
                if is_dropping
                else f"row_number() %in% ({typed.text})"
            )
        return self.with_subset(replace(self.subset, typed=both(typed, condition)))

    def type_subset(self, text: str) -> Draft:
        """The rows that were left out by pointing stay out."""
        pointed = self.subset
        if not pointed.is_pointed:
            return self.setting(subset=text)
        typed = Subset.of(text)
        regions = pointed.regions + typed.regions
        return self.with_subset(Subset(typed.typed, pointed.rows | typed.rows, regions))

    def toggle_row(self, row: int) -> Draft:
        """`row` is a position in the data. One inside a brushed region brings the region back."""
        subset = self.subset
        regions = tuple(
            region for region in subset.regions if numbers(evaluate(region, self.frame, None))[row]
        )
        if regions != subset.regions:
            return self.with_subset(Subset(subset.typed, subset.rows - {row + 1}, regions))
        return self.with_subset(subset.toggling(row + 1))

    def restore_rows(self) -> Draft:
        return self.with_subset(Subset(self.subset.typed))

    def _with_formula(self, editor: Editor, asked: set[str]) -> Draft:
        notice = lost_terms(self.editor, editor, asked)
        return replace(self.setting(formula=editor.formula.text), notice=notice)


def _drawing(bootstrap: Bootstrap, clusters: tuple[Node, ...]) -> Bootstrap:
    if clusters[1:]:
        raise NbregError(
            "The bootstrap draws clusters one way. Cluster by one variable, or do without it."
        )
    return replace(bootstrap, cluster=next(iter(clusters), None))


def _explains(formula: Formula, column: str) -> bool:
    sides = (formula.regressors, formula.effects, formula.endogenous, formula.instruments)
    return any(column in side.names for side in sides if side)


def _second_level(name: Name, value: Factor) -> Node:
    """A response of two levels as a condition, which every model can take."""
    levels = as_factor(value).without_unused().levels
    condition = Chain(("==",), (name, String(levels[-1] if levels else "")))
    if len(levels) != 2:
        raise NbregError(
            f"`{name.name}` holds {len(levels):,} categories, and a response needs numbers or two."
            f" To model one of them, start the formula with `{condition.text}`."
        )
    return condition
