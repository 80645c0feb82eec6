"""Random models in which features meet, against least squares on a plain dense matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nbreg

ROWS = 90
SEEDS = range(200)


def dummies(values):
    """A column for each level but the first."""
    return [1.0 * (values == level) for level in sorted(set(values))[1:]]


# How each term's columns follow from the clean rows that are used.
TERMS = {
    "x": lambda d: [d.x],
    "n": lambda d: [d.n],
    "g": lambda d: dummies(d.g),
    "flag": lambda d: [d.flag],
    "always": lambda d: [d.always],
    "I(t > 0)": lambda d: [d.t > 0],
    "post": lambda d: [d.post],
    "seven": lambda d: [d.seven],
    "I(2 * x - n)": lambda d: [2 * d.x - d.n],
    "size": lambda d: [d["size"]],
    "log1p(income)": lambda d: [np.log1p(d.income)],
    "ifelse(k == 1, 1, 0)": lambda d: [d.k == 1],
}
SUBSETS = {None: None, "post": "post", "t != 2": "t != 2", 'g != "a"': "g != 'a'"}
WEIGHTS = [None, "w", "w0", "w_baseline"]
EFFECTS = [[], [], ["id"], ["id", "t"], ["a^b"]]
CLUSTERS = [[], [], ["id"], ["id:h"], ["h^t"], ["a:b"], ["id", "t"]]


def clean_table(rng):
    ids = rng.integers(1, 11, ROWS)
    d = pd.DataFrame({"id": ids, "t": rng.integers(1, 7, ROWS), "h": rng.integers(1, 4, ROWS)})
    d["a"] = rng.choice(["p", "p_q", "s"], ROWS)
    d["b"] = rng.choice(["r", "q_r", "u"], ROWS)  # p_q with r prints as p with q_r does
    d["g"] = rng.choice(["a", "b", "c"], ROWS)
    d["k"] = rng.integers(0, 2, ROWS)
    d["n"] = rng.integers(-40, 100, ROWS)
    d["flag"] = rng.random(ROWS) < 0.5
    d["always"] = True
    d["post"] = d.t > 2
    d["seven"] = 7
    d["size"] = ids % 4  # constant within `id`
    d["income"] = np.where(rng.random(ROWS) < 0.2, 0, rng.lognormal(10, 1, ROWS).round())
    for name in ("x", "z1", "z2", "noise"):
        d[name] = rng.normal(size=ROWS)
    d["p"] = d.z1 + d.z2 + d.noise
    d["y"] = d.x + d.p + np.sin(d.id) + d.noise + rng.normal(size=ROWS)
    d["w"] = rng.uniform(0.5, 2, ROWS)
    d["w0"] = d.w * (rng.random(ROWS) < 0.85)
    d["w_baseline"] = d.w * (d.g != "a")
    return d


def stored(d, gaps, rng):
    """The same values under other dtypes, with `gaps` missing."""
    forms = {
        "id": [
            d.id,
            (10**17 + d.id).astype("Int64"),
            (10**17 + d.id).astype(object),
            1234567890123450.0 + d.id,
            "firm " + d.id.astype(str),
            d.id.astype("category"),
        ],
        "n": [d.n.astype(kind) for kind in ("int8", "int64", "Int16", "float32", object)],
        "g": [d.g, d.g.astype("string"), d.g.astype(pd.CategoricalDtype([*"abcz"], ordered=True))],
        "x": [d.x, d.x.astype("Float64"), d.x.astype(object)],
    }
    for name in ("flag", "always", "post"):
        forms[name] = [d[name], d[name].astype("boolean"), d[name].astype(object)]
    table = d.assign(**{name: each[rng.integers(len(each))] for name, each in forms.items()})
    for name, rows in gaps.items():
        table[name] = table[name].mask(rows)
    if rng.random() < 0.25:
        columns = table.astype(object).where(table.notna(), None)
        return pl.DataFrame(columns.to_dict("list"), strict=False)
    return table


@dataclass
class Case:
    clean: pd.DataFrame
    gaps: dict
    data: object
    terms: list
    effects: list
    clusters: list
    instrumented: bool
    weights: str | None
    subset: str | None

    def fit(self):
        parts = [" + ".join(self.terms)]
        if self.effects:
            parts.append(" + ".join(self.effects))
        if self.instrumented:
            parts.append("p ~ z1 + z2")
        vcov = "~" + " + ".join(self.clusters) if self.clusters else "iid"
        formula = "y ~ " + " | ".join(parts)
        return nbreg.lm(formula, self.data, weights=self.weights, subset=self.subset, vcov=vcov)


def draw(seed):
    rng = np.random.default_rng(seed)

    def pick(choices):
        return list(choices)[rng.integers(len(choices))]

    clean = clean_table(rng)
    gaps = {name: rng.random(ROWS) < 0.05 for name in ("x", "id", "y") if rng.random() < 0.3}
    terms = ["x", *map(str, rng.choice(list(TERMS)[1:], 4, replace=False))]
    return Case(
        clean=clean,
        gaps=gaps,
        data=stored(clean, gaps, rng),
        terms=terms,
        effects=pick(EFFECTS),
        clusters=pick(CLUSTERS),
        instrumented=rng.random() < 0.3,
        weights=pick(WEIGHTS),
        subset=pick(SUBSETS),
    )


def codes(d, group):
    return d.groupby(group.replace(":", "^").split("^")).ngroup().to_numpy()


def rows_used(case):
    """With `weight` zero for the rows that are predicted but not counted."""
    d = case.clean.assign(weight=case.clean[case.weights] if case.weights else 1.0)
    needed = {"x", "y"} | ({"id"} if "id" in " ".join(case.effects + case.clusters) else set())
    for name in needed & set(case.gaps):
        d = d.drop(np.flatnonzero(case.gaps[name]), errors="ignore")
    return d.query(SUBSETS[case.subset]) if case.subset else d


def without_singletons(d, effects):
    while True:
        groups = [codes(d, effect) for effect in effects]
        alone = np.any([np.zeros(len(d)), *(np.bincount(g)[g] == 1 for g in groups)], axis=0)
        if not alone.any():
            return d
        d = d[~alone]


def residuals(columns, on):
    return columns - on @ np.linalg.lstsq(on, columns, rcond=1e-11)[0]


def independent(x, before):
    """Which columns add something to `before` and to the earlier ones."""
    kept = []
    for column in x.T:
        left = residuals(column, np.column_stack([before, x[:, : len(kept)]]))
        kept.append(np.linalg.norm(left) > 1e-8 * np.linalg.norm(column))
    return np.array(kept)


def clustered_meat(scores, d, case, rank):
    groups = [codes(d, cluster) for cluster in case.clusters]
    fewest = min(group.max() + 1 for group in groups)
    signed = [(group, 1) for group in groups]
    if len(groups) == 2:
        signed.append((codes(d, "^".join(case.clusters)), -1))
    meat = 0
    for group, sign in signed:
        totals = pd.DataFrame(scores).groupby(group).sum().to_numpy()
        size = fewest if case.effects or case.instrumented else len(totals)
        meat = meat + sign * size / (size - 1) * totals.T @ totals
    parameters = rank + 1 if case.effects else rank
    for effect in (codes(d, effect) for effect in case.effects):
        if not any(pd.Series(g).groupby(effect).nunique().max() == 1 for g in groups):
            parameters += effect.max()
    return meat * (len(d) - 1) / (len(d) - parameters)


def reference(case):
    """The coefficients, their covariance, and the rows that count."""
    d = rows_used(case)
    columns = [column for term in case.terms for column in TERMS[term](d)]
    columns = columns if case.effects else [np.ones(len(d)), *columns]
    x = pd.DataFrame(np.array([*columns, d.p] if case.instrumented else columns, float).T, d.index)
    d = without_singletons(d[d.weight > 0], case.effects)
    scale = np.sqrt(d.weight.to_numpy())[:, None]
    x = x.loc[d.index].to_numpy() * scale
    effects = [pd.get_dummies(codes(d, effect)).to_numpy(float) for effect in case.effects]
    absorbed = np.column_stack([np.zeros(len(d)), *effects]) * scale

    kept = independent(x, absorbed)
    x = residuals(x[:, kept], absorbed)
    y = residuals(d[["y"]].to_numpy() * scale, absorbed)[:, 0]
    predicted = x
    if case.instrumented:
        outside = residuals(d[["z1", "z2"]].to_numpy() * scale, absorbed)
        predicted = x - residuals(x, np.column_stack([x[:, :-1], outside]))
    bread = np.linalg.inv(predicted.T @ predicted)
    slopes = bread @ predicted.T @ y
    resid = y - x @ slopes
    if case.clusters:
        covariance = bread @ clustered_meat(predicted * resid[:, None], d, case, kept.sum()) @ bread
    else:
        levels = sum(each.shape[1] - 1 for each in effects) + 1 if effects else 0
        covariance = bread * (resid @ resid) / (len(d) - kept.sum() - levels)
    coef = np.full(len(kept), np.nan)
    coef[kept] = slopes
    return coef, covariance, d


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_model_agrees_with_a_dense_one(seed):
    case = draw(seed)
    coef, covariance, used = reference(case)
    fit = case.fit()
    assert fit.nobs == len(used)
    np.testing.assert_allclose(fit.coef, coef, rtol=1e-6, atol=1e-9)
    if len(case.clusters) < 2 or np.linalg.eigvalsh(covariance).min() > 0:  # else it is repaired
        np.testing.assert_allclose(fit.se.dropna(), np.sqrt(np.diag(covariance)), rtol=1e-6)

    table = case.data[used.index.to_numpy()] if isinstance(case.data, pl.DataFrame) else None
    predicted = fit.predict(case.data.loc[used.index] if table is None else table)
    np.testing.assert_allclose(predicted, fit.fitted[used.index], rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("seed", SEEDS[:25])
def test_margins_agree_with_derivatives_by_hand(seed):
    case = draw(seed)
    case.terms = ["x", "log1p(income)", "ifelse(k == 1, 1, 0)"]
    case.instrumented = False
    case.weights = None
    coef, _, used = reference(case)
    x, log_income, k = coef[-3:]
    expected = {"x": x, "income": log_income * (1 / (1 + used.income)).mean(), "k": k}
    np.testing.assert_allclose(nbreg.margins(case.fit())["estimate"], [*expected.values()], 1e-5)
