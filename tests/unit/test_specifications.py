"""Each row of `specifications` is the fit of its own formula, and what is said of them is true."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

import nbreg

NUMBERS = ["estimate", "se", "p", "lower", "upper"]


def awkward(seed, rows=150):
    r = np.random.default_rng(seed)
    data = pd.DataFrame(r.normal(size=(rows, 5)), columns=list("xabce"))
    data["x"] += data.a - data.b
    data["g"] = r.choice(list("pqrs"), rows)
    data["firm"] = r.integers(0, 12, rows)
    data["year"] = r.integers(2000, 2005, rows)
    data["y"] = data.x + data.a + (data.g == "q") + data.firm / 5 + data.e * (1 + data.c**2)
    data["w"] = r.exponential(size=rows) * (r.random(rows) > 0.05)
    data["yes"] = (data.y + r.logistic(size=rows) * 3 > 1).astype(int)
    data["total"] = data.a + data.b
    data["twin"] = 2 * data.x - data.c
    data["is_q"] = (data.g == "q").astype(float)
    data["size"] = data.firm**2.0
    data["one"] = 1.0
    data["huge"] = 1e9 * r.normal(size=rows) + 1e9 * data.x
    data["tiny"] = 1e-9 * (r.normal(size=rows) + data.a)
    data["stamp"] = 1.7e9 + r.integers(0, 50, rows)
    data["far"] = 1e6 + data.c + 0.02 * r.normal(size=rows)  # aliased after `c`, and only then
    data["close"] = data.a + 1e-4 * r.normal(size=rows)
    data["gappy"] = np.where(r.random(rows) < 0.2, np.nan, r.normal(size=rows))
    return data


def assert_own_fits(found, fit, term, data, rtol=1e-7):
    for row in found.results.itertuples():
        own = refitted(fit, row.formula, data)
        wanted = own.tidy().loc[term, NUMBERS].to_numpy()
        actual = [getattr(row, name) for name in NUMBERS]
        np.testing.assert_allclose(actual[:2], wanted[:2], rtol=rtol, err_msg=row.formula)
        np.testing.assert_allclose(actual[2:], wanted[2:], rtol=1e3 * rtol, err_msg=row.formula)
        assert row.nobs == own.nobs


def refitted(fit, formula, data):
    spec = fit.model.spec
    options = {name: getattr(spec, name) for name in ("weights", "subset", "vcov")}
    if spec.family:
        return nbreg.glm(formula, data, spec.family.text, **options)
    return nbreg.lm(formula, data, errors=spec.errors, **options)


POOL = ["a", "b", "c", "g", "total", "twin", "is_q", "size", "one", "huge", "tiny", "stamp", "far"]
POOL += ["close", "factor(year)", "poly(e, 2)"]


@pytest.mark.parametrize("seed", range(72))
def test_each_row_equals_its_own_lm(seed):
    r = np.random.default_rng(seed)
    data = awkward(seed)
    terms = r.permutation(["x", *r.choice(POOL, 7, replace=False)]).tolist()
    optional = r.choice([term for term in terms if term != "x"], 4, replace=False).tolist()
    if "twin" in terms and "twin" not in optional:  # with `c` it may alias x in every model
        optional[0] = "twin"
    fit = nbreg.lm(
        f"y ~ {' + '.join(terms)}{['', '', ' | firm', ' | firm + year', ' - 1'][seed % 5]}",
        data,
        vcov=["iid", "HC0", "HC1", "HC2", "HC3", "~firm"][seed % 6],
        weights=r.choice([None, "w"]),
        subset=r.choice([None, "a > -1.5"]),
    )
    found = nbreg.specifications(fit, "x", optional)
    assert found.results.formula.nunique() == 16
    assert found.results.estimate.dropna().is_monotonic_increasing
    assert_own_fits(found, fit, "x", data, rtol=1e-6)


@pytest.mark.parametrize("vcov", ["iid", "HC3", "~firm"])
def test_many_models_on_many_rows(vcov):
    data = awkward(0, rows=2500)
    fit = nbreg.lm("y ~ x + factor(stamp)", data, vcov=vcov, weights="w")
    found = nbreg.specifications(fit, "x", "a + b + c + e + g + huge + tiny + size + year")
    assert len(found.results) == 512
    for row in found.results[::37].itertuples():
        own = nbreg.lm(row.formula, data, vcov=vcov, weights="w")
        assert (row.estimate, row.se) == pytest.approx((own.coef["x"], own.se["x"]), rel=1e-8)


def test_an_aliased_term_has_no_estimate_and_says_so():
    data = awkward(1)
    fit = nbreg.lm("y ~ a + b + total", data)
    found = nbreg.specifications(fit, "total")
    assert found.results.estimate.isna().tolist() == [False, False, False, True]
    assert "In 1 other model it has no estimate" in str(found)
    assert_own_fits(found, fit, "total", data)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("yes ~ x", {"family": "logit", "vcov": "HC1"}),
        ("y ~ 1 | x ~ e + huge", {}),
        ("y ~ x | year", {"vcov": "~firm + g"}),
        ("y ~ x", {"weights": "fgls()"}),
        ("y ~ x", {"errors": "random(firm)"}),
        ("y ~ x", {"vcov": "bootstrap(20)"}),
        ("y ~ x + offset(c)", {"subset": "-(1:5)"}),
        ("y ~ x + offset(c) - 1", {"vcov": "HC1"}),
    ],
)
def test_every_estimator_keeps_to_the_same_rows(formula, options):
    data = awkward(2)
    fit = (nbreg.glm if "family" in options else nbreg.lm)(formula, data, **options)
    found = nbreg.specifications(fit, "x", ["a", "gappy"])
    complete = data.assign(y=data.y + 0 * data.gappy, yes=data.yes + 0 * data.gappy)
    assert_own_fits(found, fit, "x", complete)
    lost = fit.nobs - found.results.nobs[0]
    assert lost > 15
    assert f"Gaps in gappy cost {lost} rows." in str(found)


@pytest.mark.parametrize(
    ("formula", "optional", "models"),
    [
        ("y ~ x", "a * g", ["", "a", "g", "a + g", "a + g + a:g"]),
        ("y ~ x", ["I(a^2)", "a"], ["", "a", "I(a^2) + a"]),
        ("y ~ x", "~ (a + b) + c", ["", "c", "a + b", "a + b + c"]),
        ("y ~ x + a * b", None, ["", "a", "b", "a + b", "a + b + a:b"]),
        ("y ~ x", "a:b + a:g", ["", "a:b", "a:g", "a:b + a:g"]),
    ],
)
def test_marginality_and_brackets(formula, optional, models):
    data = awkward(3)
    fit = nbreg.lm(formula, data)
    found = nbreg.specifications(fit, "x", optional)
    assert set(found.results.formula) == {f"y ~ x + {each}".strip(" +") for each in models}
    assert_own_fits(found, fit, "x", data)


def test_a_columns_name_is_taken_as_it_stands():
    data = awkward(4).rename(columns={"c": "a-b", "e": "<i>$ k"})
    found = nbreg.specifications(nbreg.lm("y ~ x", data), "x", ["a-b", "<i>$ k"])
    assert "y ~ x + `a-b` + `<i>$ k`" in set(found.results.formula)
    assert "<i>" not in found._repr_html_()


def test_a_level_or_an_interaction_can_be_the_term():
    data = awkward(4)
    fit = nbreg.lm("y ~ x * g + a + b", data)
    for term in ("gq", "x:gr"):
        found = nbreg.specifications(fit, term)
        assert list(found.included) == ["a", "b"]
        assert_own_fits(found, fit, term, data)


def test_the_sentence_and_the_plot_tell_the_fits(wage1):
    controls = ["educ", "tenure", "female"]
    fits = {
        chosen: nbreg.lm(f"wage ~ {' + '.join(['exper', *chosen])}", wage1)
        for size in range(4)
        for chosen in itertools.combinations(controls, size)
    }
    slopes = {chosen: fit.coef["exper"] for chosen, fit in fits.items()}
    significant = [slopes[chosen] for chosen, fit in fits.items() if fit.p["exper"] < 0.05]
    tenure = (
        np.mean([slope * (1 if "tenure" in each else -1) for each, slope in slopes.items()]) * 2
    )
    found = nbreg.specifications(fits[()], "exper", controls)
    assert found.sentence == (
        f"Across 8 models, the estimate of exper runs from {min(slopes.values()):.3g} to"
        f" {max(slopes.values()):.3g}. It is significant at 5% in {len(significant)} of them"
        f" ({len(significant) / 8:.0%}). tenure moves it most: adding that lowers it by"
        f" {-tenure:.2g} on average."
    )
    scene = found.scene
    ranked = sorted(slopes, key=slopes.get)
    points = {
        x: y for m in scene.marks if m.name == "estimates" for x, y in zip(m.x, m.y, strict=True)
    }
    assert [points[rank] for rank in range(1, 9)] == pytest.approx(sorted(slopes.values()))
    own, bars = (next(m for m in scene.marks if m.name == name) for name in ("own", "terms"))
    assert own.x.tolist() == [ranked.index(()) + 1]
    drawn = {
        (round((left + right) / 2), next(name for at, name in scene.y.ticks if low < at < high))
        for left, right, low, high in zip(bars.x, bars.x2, bars.y, bars.y2, strict=True)
    }
    assert drawn == {(rank, name) for rank, each in enumerate(ranked, 1) for name in each}
    assert nbreg.plot(found).axes[0].get_title("left") == "Estimate of exper"


MANY = [f"I(a > {cut / 20})" for cut in range(40)]


@pytest.mark.parametrize(
    ("formula", "term", "optional", "message"),
    [
        ("y ~ x + a", "xx", None, "Did you mean `x`"),
        ("y ~ x + a", "(Intercept)", None, "must name a slope"),
        ("y ~ g + a", "g", None, "Choose one of `gq`, `gr` and `gs`"),
        ("y ~ x", "x", None, "No term is optional"),
        ("y ~ x", "x", ["x", "a"], "term under study"),
        ("y ~ x + a * b", "x", ["a"], "`a` can't be left out while `a:b` stays"),
        ("y ~ x", "x", ["aa"], "no column `aa`"),
        ("y ~ x", "x", [3], "lists terms"),
        ("y ~ x", "x", "y ~ a", "can't be optional"),
        ("y ~ x", "x", "a + b - c", "can't be optional"),
        ("y ~ x", "x", "offset(a)", "can't be optional"),
        ("y ~ one", "one", "a", "aliased in every model"),
        ("y ~ x", "x", MANY[:17], "limit of 65,536 models"),
        ("y ~ x", "x", MANY, "the limit is 30"),
        ("y ~ 1 | x ~ e", "x", MANY[:13], "one by one: 8,192, and the limit is 4,096"),
    ],
)
def test_refusals(formula, term, optional, message):
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.specifications(nbreg.lm(formula, awkward(5)), term, optional)


def test_in_a_script(session, wage1):
    session.names["w"] = wage1
    shown = session.cell(
        'm <- lm(wage ~ educ, w)\ns <- specifications(m, "educ", ~ exper + tenure)\ns\nplot(s)'
    )
    assert sum("image/png" in each for each in shown) == 2
    assert sum("Across 4 models" in each["text/plain"] for each in shown) == 1
    lowest = session.value('specifications(m, "educ", c("exper", "tenure"))$results$estimate[1]')
    assert lowest == pytest.approx(nbreg.lm("wage ~ educ", wage1).coef["educ"])


def test_the_explorers_view_follows_its_controls():
    data = awkward(6)
    options = {"weights": "w", "vcov": "~firm", "subset": "a > -1"}
    view = nbreg.explore(data, "y ~ x + a + g | year", tab="specifications", **options)
    assert view.view["specifications"]["optional"] == ["a", "g"]
    view.controller.act("make_optional", "b", True)
    view.controller.act("make_optional", "a", False)
    assert view.optional == "g + b"
    assert len(view.specifications.results) == 4
    assert_own_fits(view.specifications, nbreg.lm(view.formula, data, **options), "x", data)
    assert "All have a." in repr(view)

    view.controller.act("interact", "b", "c", True)
    assert view.view["specifications"]["optional"] == ["g", "b", "b:c"]
    view.controller.act("make_optional", "b:c", False)
    assert view.optional == "g"
    view.formula = "y ~ x + a + g | year"
    view.optional = "g + b"

    view.term = "gq"
    assert view.view["specifications"]["optional"] == ["b"]
    view.controller.act("include", "g", False)
    assert (view.term, view.error) == ("", "")
    view.formula = "y ~ 1"
    assert view.view["specifications"]["scene"].startswith("Tick the predictor")
    view.formula = "y ~ x"
    view.optional = " + ".join(MANY[:13])
    assert "limit of 4,096 models" in view.view["specifications"]["scene"]


@pytest.mark.parametrize("subset", ["", "a > 0 | b > 0", "-(1:9)", "1:99", "-3"])
def test_a_model_opens_with_the_estimate_that_it_had(subset):
    view = nbreg.explore(
        awkward(7), "y ~ x", subset=subset, tab="specifications", optional="a + gappy"
    )
    before = view.specifications.results
    for rank in range(4):
        row = view.specifications.results.loc[rank]
        hovered = dict(view.controller.answer({"hover": rank})["details"]["values"])
        assert float(hovered["estimate"]) == pytest.approx(row.estimate, rel=0.005)
        view.controller.act("open_model", rank)
        assert (view.tab, view.formula, view.fit.nobs) == ("results", row.formula, row.nobs)
        assert view.fit.coef["x"] == pytest.approx(row.estimate)
        view.tab = "specifications"
        pd.testing.assert_frame_equal(view.specifications.results[NUMBERS], before[NUMBERS])


def test_what_the_view_exports_gives_its_models(session):
    session.names["q"] = awkward(8)
    view = session.line('yes ~ x + a + g, data = q, family = "logit", level = 0.9', "explore")
    view.tab = "specifications"
    wanted = view.specifications.results

    def exported(form):
        view.controller.act("export", form)
        return view.view["export"][1]

    pd.testing.assert_frame_equal(session.line(exported("lm").removeprefix("%lm ")).results, wanted)
    pd.testing.assert_frame_equal(session.shell.run_cell(exported("python")).result.results, wanted)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(exported("sheet")), sep="\t"), wanted)
    assert "Across 4 models" in exported("word")
