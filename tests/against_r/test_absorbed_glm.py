"""Generalised linear models with absorbed effects, against fixest and against dummies."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from answers import R, same
from numpy.testing import assert_allclose
from r_values import assert_as_in_r, printed, value_of

import nbreg
from nbreg import NbregError
from nbreg.estimate import irls, reabsorbing
from nbreg.language.syntax import Name
from nbreg.model.averages import Averages
from nbreg.model.curves import band
from nbreg.present.r_code import r_code
from nbreg.runtime.values import Vector

# Small groups, so that some are singletons, some never vary, and dropping those leaves others so.
DATA = (
    "set.seed(1); n <- 500; k <- data.frame(a = sample(110, n, TRUE), b = sample(40, n, TRUE),"
    " c = sample(6, n, TRUE), g = sample(15, n, TRUE), x = rnorm(n), z = rnorm(n),"
    " w = runif(n, 0.5, 2)); k$y <- rpois(n, exp(0.3 * k$x - 0.3 + rnorm(110)[k$a]));"
    " k$u <- as.numeric(k$y > 0); k$s <- pmin(k$y, 3) / 3; k$within <- k$a %% 7;"
    " k$gap <- ifelse(k$w > 1.9, NA, k$z); k$w0 <- ifelse(k$w < 0.6, 0, k$w); "
)
MODELS = [
    "fepois(y ~ x + z | a, k)",
    "fepois(y ~ x + z | a + b, k)",
    "fepois(y ~ x + z | a + b + c, k, vcov = 'hetero')",
    "fepois(y ~ x + gap | a + b, k, cluster = ~a)",
    "fepois(y ~ x * z | a + c, k, cluster = ~a + g)",
    "fepois(y ~ x + factor(c) | a, k, weights = ~w, cluster = ~g)",
    "fepois(y ~ x | a + c, k, weights = ~w0)",
    "fepois(y ~ x | a + c, k, offset = ~log(w), subset = ~z > -1)",
    "fepois(y ~ x + within + z | a + c, k)",
    "fepois(I(y * w) ~ x + z | c^g, k, 'cluster')",
    "fepois(y ~ x | c[z] + g, k)",
    "fepois(y ~ x + z, k)",
    "fepois(y ~ x + z, k, cluster = ~g + c)",
    "feglm(u ~ x + z | a, k, binomial)",
    "feglm(u ~ x + gap | a + b, k, 'logit', cluster = ~g)",
    "feglm(u ~ x + z | a + c + g, k, binomial, 'hetero')",
    "feglm(u ~ x + z | a + c, k, 'probit')",
    "feglm(u ~ x + z | a + c, k, binomial('probit'), weights = ~w, offset = ~w, cluster = ~a)",
    "feglm(u ~ x + z | g, k, binomial('cloglog'))",
    "feglm(s ~ x + z | a + c, k, quasibinomial)",
    "feglm(y ~ x + z | a + c, k, quasipoisson, cluster = ~g)",
    "feglm(y ~ x + z | a + c, k)",
]


@pytest.mark.parametrize("model", MODELS)
def test_as_fixest(model):
    parts = "list(coeftable(m)[, 1:3], confint(m)[, 1], nobs(m), deviance(m))"
    assert_as_in_r(f"{DATA}m <- {model}; lapply({parts}, as.numeric)", rtol=1e-6)


@pytest.mark.parametrize("model", [MODELS[1], MODELS[7], MODELS[15], MODELS[17]])
def test_what_follows_from_a_fit(model):
    parts = (
        "list(logLik(m), AIC(m), BIC(m), fitted(m), resid(m), resid(m, 'deviance'), predict(m),"
        " predict(m, type = 'link'), predict(m, transform(k[k$a == 39, ], x = 1)),"
        " se(summary(m, cluster = ~c)), se(m, 'hetero'), se(m, 'iid'), fixef(m)$a,"
        " coeftest(m)[, 4])"
    )
    assert_as_in_r(f"{DATA}m <- {model}; lapply({parts}, as.numeric)", rtol=1e-4)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[9], MODELS[13], "feols(y ~ x | a^c, k)"])
def test_a_group_that_the_fit_lacks_is_predicted_as_missing(model):
    new = "rbind(k, transform(k[1:3, ], a = c(999, NA, 1), c = c(9, 1, NA)))"
    assert_as_in_r(f"{DATA}as.numeric(predict({model}, {new}))", rtol=1e-4)


def test_python_names_a_dropped_group_and_suggests_no_other_unit():
    units = pd.DataFrame({"id": [7, 7, 27, 27, 27], "x": [1, 2, 3, 5, 4], "y": [0, 0, 1, 2, 4]})
    with pytest.raises(NbregError, match=r'"7", which was not in the rows .* known levels only'):
        nbreg.glm("y ~ x | id", units, family="poisson").predict(units)


@pytest.mark.parametrize("model", [MODELS[1], MODELS[11], MODELS[13], MODELS[20]])
def test_the_summary_ends_with_fixests_statistics(model):
    def statistics(lines):
        pairs = re.findall(r"(Likelihood|BIC|R2|Cor\.): +(\S+)", "\n".join(lines))
        return {name: float(figure.replace(",", "")) for name, figure in pairs}

    theirs = statistics(R(f"{DATA}capture.output(summary({model}))")["values"])
    ours = statistics(printed(f"{DATA}summary({model})").splitlines())
    assert ours == pytest.approx(theirs, abs=2e-6) != {}


PSEUDO = "r2({}, c('pr2', 'apr2', 'wpr2', 'cor2'))"


@pytest.mark.parametrize("model", [MODELS[1], MODELS[13], MODELS[20], "feols(y ~ x + z | c, k)"])
def test_pseudo_r2(model):
    assert_as_in_r(DATA + PSEUDO.format(model), rtol=2e-4)  # fixest's null model stops early


def test_a_gaussian_feglm_has_the_likelihood_of_feols_and_says_so():
    model = "feglm(y ~ x + z | c, k)"
    same(
        value_of(DATA + PSEUDO.format(model)).values,
        R(DATA + PSEUDO.format("feols(y ~ x + z | c, k)")),
    )
    same(value_of(f"{DATA}logLik({model})").values - 1, R(f"{DATA}logLik({model})"))
    assert "1 too low" in printed(f"{DATA}logLik({model})")


def test_from_python():
    fit = nbreg.glm("union ~ married + lwage | nr + year", nbreg.dataset("wagepan"), "logit")
    model = "m <- feglm(union ~ married + lwage | nr + year, wagepan, binomial); "
    ours = [*fit.se, fit.nobs, fit.r2, fit.within_r2]
    same(
        ours,
        R(model + "c(se(m), nobs(m), r2(m, 'pr2'), 1 - logLik(m) / logLik(update(m, . ~ 1)))"),
        rtol=1e-6,
    )
    assert fit.notes == [
        "2,392 rows dropped: `union` is always 0 or always 1 in their fixed-effect groups, which"
        " say nothing about the slopes."
    ]


@pytest.mark.parametrize(
    ("formula", "family", "options"),
    [
        ("union ~ lwage | nr + year", "probit", {"vcov": "~nr"}),
        ("ifelse(union == 1, 'yes', 'no') ~ lwage | nr", "logit", {}),
        ("cbind(union + married, 2 - union - married) ~ lwage | nr", "logit", {"weights": "educ"}),
        ("hours ~ union + offset(lwage / 9) | nr", "quasipoisson", {"vcov": "HC1"}),
    ],
)
def test_generated_r_code(formula, family, options):
    fit = nbreg.glm(formula, nbreg.dataset("wagepan"), family, **options)
    lines = [line for line in r_code(fit.model).splitlines() if not line.startswith("#")]
    code = "; ".join(line for line in lines if "read.csv" not in line)
    theirs = R(f"local({{d <- wagepan; {code}; c(coef(fit), se(fit), nobs(fit))}})")
    same([*fit.coef, *fit.se, fit.nobs], theirs, rtol=1e-4)


def test_cross_validation_keeps_the_effects():
    code = "k <- datasets::warpbreaks; cv.glm(k, glm(breaks ~ wool {}, poisson, k))$delta"
    found = [value_of(code.format(each)).values for each in ("| tension", "+ tension")]
    assert_allclose(*found, rtol=1e-6)


def sample(rows=600, levels=12, seed=0):
    random = np.random.default_rng(seed)
    k = pd.DataFrame({"a": random.integers(levels, size=rows), "b": random.integers(5, size=rows)})
    effect = random.normal(size=levels)[k.a] / 2
    k["x"] = random.normal(size=rows) + effect
    k["z"] = random.integers(2, size=rows)
    k["w"] = random.integers(1, 4, size=rows)
    k["y"] = random.poisson(np.exp(0.4 * k.x + effect + 0.1 * k.b))
    k["u"] = (k.y > 1).astype(int)
    return k


@pytest.mark.parametrize(("response", "family"), [("y", "poisson"), ("u", "logit")])
def test_as_with_dummies(response, family):
    k = sample()
    options = {"family": family, "weights": "w", "vcov": "HC3"}
    fit = nbreg.glm(f"{response} ~ x + z + offset(w / 9) | a + b", k, **options)
    full = nbreg.glm(f"{response} ~ factor(a) + factor(b) + x + z + offset(w / 9)", k, **options)
    slopes = ["x", "z"]
    new = k.head().assign(x=2)
    for read in (
        lambda m: m.tidy().loc[slopes],
        lambda m: m.augment(),
        lambda m: m.predict(new),
        lambda m: [m.loglik, m.aic, m.r2, m.null_deviance, m.df_resid],
        lambda m: nbreg.hypothesis(m, "x = z").statistic,
        lambda m: nbreg.anova(m).loc[slopes].drop(columns="p"),
        lambda m: nbreg.anova(m.update(". ~ . - z"), m).iloc[1].drop("p"),
        lambda m: m.update(vcov="iid").confint(method="profile").loc[slopes],
        lambda m: pickle.loads(pickle.dumps(m)).se[slopes],
    ):
        assert_allclose(read(fit), read(full), rtol=1e-4, atol=1e-9)


def test_the_bootstrap_estimates_the_effects_again():
    formulas = ["y ~ x | a", "y ~ x + factor(a)"]
    errors = [nbreg.glm(each, sample(), "poisson", vcov="bootstrap(10)").se.x for each in formulas]
    assert_allclose(*errors, rtol=1e-5)


@pytest.mark.parametrize(("response", "family"), [("y", "poisson"), ("u", "probit")])
def test_the_quick_start_changes_no_estimate(response, family, monkeypatch):
    k = sample(6000, 60)
    formula = f"{response} ~ x + z + I(2 * x) + I(a / 7) + offset(w / 9) | a + b"
    plain = nbreg.glm(formula, k, family, weights="w")
    for module in (irls, reabsorbing):
        monkeypatch.setattr(module, "MANY_ROWS", 0)
    quick = nbreg.glm(formula, k, family, weights="w")
    assert quick.model.result.iterations <= 2 < plain.model.result.iterations
    assert_allclose(quick.tidy()[["estimate", "se"]], plain.tidy()[["estimate", "se"]], rtol=1e-4)


@pytest.mark.parametrize(("response", "family"), [("y", "poisson"), ("u", "logit")])
@pytest.mark.parametrize("term", ["I(y == 0 & z == 1)", "I(y > 0 | z == 1)"])
def test_separation_is_named(response, family, term):
    with pytest.raises(NbregError, match=r"`I\(y.*predicts .* perfectly in \d+ rows"):
        nbreg.glm(f"{response} ~ x + {term} | a + b", sample(), family)


def test_effects_that_run_off_together_leave_the_slopes():
    k = sample()
    other = sample(seed=1).assign(a=lambda k: k.a + 20, b=lambda k: k.b + 20)
    apart = pd.concat([k, other], ignore_index=True)
    bridged = pd.concat([apart, k.head(3).assign(b=20, y=0)], ignore_index=True)
    fits = [nbreg.glm("y ~ x | a + b", each, "poisson") for each in (apart, bridged)]
    assert_allclose(fits[1].coef, fits[0].coef, rtol=1e-6)


@pytest.mark.parametrize(
    ("ask", "reason"),
    [
        (nbreg.margins, "absorbed effects, which have no standard errors"),
        (lambda fit: fit.predict(interval="confidence"), "no standard errors"),
        (lambda fit: fit.update("I(a > 5) ~ .", family="logit"), "always 0 or always 1"),
        (lambda fit: nbreg.hausman(fit, nbreg.lm("y ~ x", sample(), errors="random(a)")), "family"),
        (nbreg.steps, "absorbed effects"),
        (nbreg.breusch_pagan, "a poisson fit with absorbed effects"),
    ],
)
def test_refusals(ask, reason):
    with pytest.raises(NbregError, match=reason):
        ask(nbreg.glm("y ~ x | a", sample(), "poisson"))


@pytest.mark.parametrize(("response", "family"), [("y", "poisson"), ("u", "logit")])
def test_the_curve_is_the_average_prediction(response, family):
    k = sample()
    fit = nbreg.glm(f"{response} ~ x + I(x^2) + z | a + b", k, family)
    grid = np.array([-1.0, 0, 2])
    curve = band(Averages(fit.model), Name("x"), Vector(grid), 0.95)
    assert_allclose(curve.fit, [fit.predict(k.assign(x=x)).mean() for x in grid])
    assert ((curve.lower < curve.fit) & (curve.fit < curve.upper)).all()


def test_in_the_explorer():
    widget = nbreg.explore(sample(), "y ~ x | a")
    assert widget.view["effectsMenu"]
    widget.family = "poisson"
    assert_allclose(widget.fit.se, nbreg.glm("y ~ x | a", sample(), "poisson").se)
    assert not widget.error
    assert widget.view["effectsMenu"] is None
    assert "Hausman" not in [check["name"] for check in widget.view["checks"]]
