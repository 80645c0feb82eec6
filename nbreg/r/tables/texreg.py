"""texreg, modelsummary and fixest's `etable`: nbreg's `compare` under their arguments."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, one_of, r_gives, takes_words
from nbreg.estimate.distributions import NORMAL, Reference
from nbreg.estimate.families import FAMILIES
from nbreg.language.syntax import Argument, Call, Index, Member, Name, String
from nbreg.model.fit import Fit
from nbreg.model.profiles import profiled_intervals
from nbreg.r.base.files import save
from nbreg.r.packages.fixest import chosen_vcov, stages, with_agg, with_vcov
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.covariances import with_matrix, with_sandwich
from nbreg.r.tables import comparison
from nbreg.report.page import Verbatim
from nbreg.report.table import Row, Table
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_list, to_python
from nbreg.runtime.environment import UNWRITTEN, Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import as_words, is_text, names_of

_COSMETIC = (
    "booktabs",
    "dcolumn",
    "use.packages",
    "label",
    "center",
    "float.pos",
    "caption.above",
    "doctype",
)
_OVERRIDING = (
    "ci.force.level",
    "ci.test",
    *(f"override.{part}" for part in ("coef", "se", "pvalues", "ci.low", "ci.up")),
)
_USUAL_STARS = np.array([0.05, 0.01, 0.001])
# modelsummary's names for stargazer's statistics.
_GOODNESS = {
    "nobs": "n",
    "r.squared": "rsq",
    "adj.r.squared": "adj.rsq",
    "aic": "aic",
    "bic": "bic",
    "logLik": "ll",
    "F": "f",
}
_SHOWN_AS = {"n": "Num.Obs.", "rsq": "R2", "adj.rsq": "R2 Adj.", "ll": "Log.Lik."}
_CRITERIA = frozenset({"aic", "bic"})
_BENEATH = {"std.error": "se", "statistic": "t", "p.value": "p", "conf.int": "interval"}
_USUAL_STATISTIC = ["std.error"]
_VCOV_WORDS = {"classical": "iid", "constant": "iid", "robust": "HC3", "stata": "HC1"}


def _renaming(given: object) -> dict[str, str]:
    """From `c(educ = "Education")`, a list of the same, or plain names."""
    if given is None:
        return {}
    entries = as_list(given)
    words = [as_words(as_atomic(item)).item() for item in entries.items]
    names = entries.names or [""] * len(words)
    return {name or word: word or name for name, word in zip(names, words, strict=True)}


@function("htmlreg", "screenreg", "texreg", "knitreg", ignore=_COSMETIC, lacks=_OVERRIDING)
def texreg(
    context: Context,
    l_: object,
    file: str | None = None,
    single_row: Cosmetic[bool] = False,
    stars: np.ndarray | None = _USUAL_STARS,
    *,
    custom_model_names: list[str] | None = None,
    custom_coef_names: list[str] | None = None,
    custom_coef_map: object = None,
    custom_note: Cosmetic[str | None] = None,
    omit_coef: str | None = None,
    digits: Cosmetic[int] = 2,
    ci_force: bool = False,
    caption: Cosmetic[str] = "",
    **options: Looks,
) -> Table | Verbatim:
    comparison.pass_over(context, options)
    titled = comparison.titled_fits([(None, l_)], context.name)
    titles = custom_model_names or [
        name or f"Model {at}" for at, (name, _) in enumerate(titled, start=1)
    ]
    comparison.one_each(titles, len(titled), "custom.model.names")
    terms = comparison.Terms(
        omit=[omit_coef] if omit_coef else (),
        labels=custom_coef_names or (),
        renamed=_renaming(custom_coef_map),
        only_renamed=custom_coef_map is not None,
    )
    if ci_force:  # normal intervals, with a star where they exclude zero
        titled = [(name, fits.with_reference(fit, NORMAL)) for name, fit in titled]
        stars = np.array([0.05])
    table = comparison.side_by_side(
        [fit for _, fit in titled],
        titles,
        terms,
        comparison.in_one_row if single_row else list,
        digits=digits,
        stars=[] if stars is None else [each for each in stars.tolist() if each > 0],
        beneath="interval" if ci_force else "se",
        title=caption,
    )
    if custom_note:
        table = replace(table, notes=[*table.notes, custom_note.replace("%stars", "").strip(". ")])
    if file is not None:
        kind = {"texreg": "latex", "screenreg": "text"}.get(context.name, "html")
        comparison.save_tables(context, [table], file, kind)
    if context.name == "screenreg":
        return Verbatim(repr(table))
    return comparison.in_format(table, "latex" if context.name == "texreg" else "html")


def _under_each_vcov(
    context: Context, titled: list[tuple[str, Fit]], vcov: Promise | None
) -> list[tuple[str, Fit]]:
    """One covariance serves every model, and one model is shown under every covariance."""
    if vcov is None or vcov.value is None:
        return titled
    is_several = isinstance(vcov.value, RList) or is_text(vcov.value)
    choices = as_list(vcov.value).items if is_several else [vcov.value]
    if len(titled) == 1:
        titled = titled * len(choices)
    if len(choices) == 1:
        choices = choices * len(titled)
    comparison.one_each(choices, len(titled), "vcov")

    def under(fit: Fit, choice: Any) -> Fit:
        if is_text(choice):
            return _under_word(context, fit, to_python(choice))
        given = Promise(None, UNWRITTEN if is_several else vcov.node, vcov.env, choice)
        changed = with_sandwich(context, fit, given)
        if isinstance(choice, RFormula) and not changed.model.reference.is_normal:
            return fits.with_reference(changed, Reference(fit.df_resid))
        return changed

    return [(name, under(fit, each)) for (name, fit), each in zip(titled, choices, strict=True)]


def _under_word(context: Context, fit: Fit, word: str) -> Fit:
    """Each package has its own robust errors: plm's are clustered by unit, and fixest's HC1."""
    package = fit.model.spec.package
    is_fixests = package == "fixest" and word.lower() == "robust"
    word = "HC1" if is_fixests else _VCOV_WORDS.get(word.lower(), word)
    if package == "plm" and word.upper().startswith("HC"):
        matrix = context.call("vcovHC", fit, type=word.upper())
        return with_matrix(fit, matrix, String(f"{word.upper()}, clustered by unit"))
    if package == "estimatr" and word == "iid":
        r_gives("a fit of `lm_robust` its own standard errors. These are the classical ones.")
    return with_sandwich(context, fit, Promise(None, String(word), context.env))


def _log_jacobian(fit: Fit) -> float:
    """modelsummary's AIC and BIC of a model for log(y) are for y, to compare with a model for y."""
    model = fit.model
    is_normal = model.spec.family in (None, FAMILIES["gaussian"])
    is_fixests = "fixest" in fits.convention(fit).classes
    if not is_normal or is_fixests or not model.supports("likelihood"):
        return 0.0
    is_plain = "lm" in fits.convention(fit).classes and model.spec.weights is None
    match model.spec.formula.response:
        case Name() | Member() | Index() if model.spec.package != "plm":
            return 0.0
        case Call("log", (Argument(None, Name()),)) if is_plain:
            return -float(model.y.sum())
    r_gives(
        "AIC and BIC here by rules of its own: it may undo the response's transformation, and it"
        " doesn't count a panel's effects. These follow from the log likelihood."
    )
    return 0.0


def _goodness_rows(models: list[Fit], keys: list[str]) -> tuple[list[Row], list[str]]:
    """With any note on them."""
    has_criteria = not _CRITERIA.isdisjoint(keys)
    shifts = [-2 * _log_jacobian(fit) if has_criteria else 0.0 for fit in models]
    rows = [
        row
        for key in keys
        for row in comparison.statistic_rows(models, [key], 3, shifts if key in _CRITERIA else None)
    ]
    return rows, ["For a response log(y), AIC and BIC are on the scale of y."] * any(shifts)


def _goodness_keys(gof_map: Value | None, gof_omit: str | None) -> list[str]:
    keys = list(_GOODNESS.values())
    if isinstance(gof_map, Factor):
        unknown = [word for word in gof_map.labels() if word not in _GOODNESS]
        if unknown:
            raise NbregError(
                f'nbreg\'s `gof_map` has no "{unknown[0]}". It has {", ".join(_GOODNESS)}.'
            )
        keys = [_GOODNESS[word] for word in gof_map.labels()]
    elif gof_map is not None:  # NA, for none
        keys = []
    labels = {_SHOWN_AS.get(key, key.upper()): key for key in keys}
    kept = comparison.Terms(omit=[gof_omit] if gof_omit else ()).chosen(list(labels))
    return [labels[label] for label in kept]


def _estimates(fit: Fit, level: float, with_limits: bool) -> np.ndarray:
    """With the limits that `confint` has for a `glm`."""
    lines = fits.tidy_lines(fit, level)
    is_glm = "glm" in fits.convention(fit).classes and fit.model.spec.package != "fixest"
    if with_limits and is_glm and fit.model.spec.vcov.kind == "iid":
        return np.vstack([lines[:4], profiled_intervals(fit.model, level).T])
    return lines


@function(
    "modelsummary",
    "msummary",
    ignore=("align", "escape"),
    # The last four go through its dots to the package that finds the estimates.
    lacks=[
        "estimate",
        "gof_function",
        "cluster",
        "standardize",
        "ci_method",
        "bootstrap",
    ],
    spelt=["coef_map", "coef_omit", "coef_rename", "conf_level", "gof_map", "gof_omit"],
)
@takes_words(statistic=_BENEATH)
def modelsummary(
    context: Context,
    models: object,
    output: str = "default",
    fmt: Cosmetic[int] = 3,
    *,
    statistic: list[str] | None = _USUAL_STATISTIC,
    vcov: Promise | None = None,
    conf_level: float = 0.95,
    exponentiate: Vector | None = None,
    stars: Vector | None = None,
    coef_map: object = None,
    coef_omit: str | None = None,
    coef_rename: object = None,
    gof_map: Value | None = None,
    gof_omit: str | None = None,
    title: Cosmetic[str] = "",
    notes: object = None,
    **options: Looks,
) -> Table | Verbatim:
    comparison.pass_over(context, options)
    titled = comparison.titled_fits([(None, models)], context.name)
    titled = _under_each_vcov(context, titled, vcov)
    fitted = [fit for _, fit in titled]
    thresholds: list[float] = [] if stars is None else stars.floats.tolist()
    if stars is not None and stars.kind == "logical":
        thresholds = [0.05, 0.01, 0.001] if thresholds == [1] else []
    terms = comparison.Terms(
        omit=[coef_omit] if coef_omit else (),
        renamed=_renaming(coef_map) | _renaming(coef_rename),
        only_renamed=coef_map is not None,
    )
    by_t = (fits.is_glm(fit) and not fit.model.reference.is_normal for fit in fitted)
    if (thresholds or "p.value" in (statistic or ())) and any(by_t):
        r_gives("p-values from the normal distribution here. These are those of `summary`, from t.")
    beneath = [_BENEATH[one_of("statistic", word, _BENEATH)] for word in statistic or ()]
    table = comparison.side_by_side(
        fitted,
        [name or f"({at})" for at, (name, _) in enumerate(titled, start=1)],
        terms,
        digits=fmt,
        stars=thresholds,
        beneath=beneath,
        level=conf_level,
        lines=[_estimates(fit, conf_level, "interval" in beneath) for fit in fitted],
        exponentiate=False if exponentiate is None else to_python(exponentiate),
        statistics=["response", "vcov"],
        title=title,
    )
    goodness, on_scale = _goodness_rows(fitted, _goodness_keys(gof_map, gof_omit))
    remarks = [*table.notes, *on_scale, *_renaming(notes).values()]
    table = replace(table, rows=[*table.rows, *goodness], notes=remarks)
    if "." in output and output != "data.frame":
        comparison.save_tables(context, [table], output, "text")
    return comparison.in_format(table, output)


@function(
    "etable",
    "esttable",
    ignore=("style.tex", "style.df", "label", "depvar"),
    lacks=["ssc", ".vcov", ".vcov_args", "coefstat", "ci"],
)
def etable(
    context: Context,
    *models: object,
    vcov: Promise | None = None,
    se: Promise | None = None,
    cluster: Promise | None = None,
    tex: bool = False,
    digits: Cosmetic[int | None] = None,
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    order: list[str] | None = None,
    dict_: Factor | None = None,
    headers: list[str] | None = None,
    title: Cosmetic[str] = "",
    file: str | None = None,
    replace_: bool = False,
    stage: np.ndarray | None = None,
    agg: Value | None = None,
    **options: Looks,
) -> Table | Verbatim:
    comparison.pass_over(context, options)
    arguments = [each.value for each in context.node.arguments if each.name is None]
    names = [node.name if isinstance(node, Name) else "" for node in arguments]
    titled = comparison.titled_fits(
        zip([*names, *[""] * len(models)], models, strict=False), "etable"
    )
    if stage is not None:
        titled = [
            (name if each is fit else f"{name}, first stage".removeprefix(", "), each)
            for name, fit in titled
            for each in stages(fit, stage.tolist())
        ]
    titles = headers or [name or f"({at})" for at, (name, _) in enumerate(titled, start=1)]
    comparison.one_each(titles, len(titled), "headers")
    fitted = [
        with_vcov(with_agg(fit, agg), chosen_vcov(fit.model.spec.formula, vcov, se, cluster))
        for _, fit in titled
    ]
    renamed = (
        {} if dict_ is None else dict(zip(names_of(dict_) or (), dict_.labels(), strict=False))
    )
    terms = comparison.Terms(keep or (), drop or (), order or (), renamed=renamed)
    table = comparison.side_by_side(
        fitted,
        titles,
        terms,
        digits=digits,
        stars=[0.1, 0.05, 0.01] if tex else True,
        title=title,
    )
    if file is not None:  # fixest writes LaTeX, and adds it to what the file holds
        save(context, file, table.to_latex().encode() + b"\n", append=not replace_)
    return comparison.in_format(table, "latex" if tex else "html")
