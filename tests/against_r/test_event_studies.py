"""`i`, `sunab`, absorbed trends, `wald` and `panel.id`, against fixest."""

import pytest
from answers import R, same
from r_values import assert_as_in_r, printed

import nbreg
from nbreg.present.r_code import r_code
from nbreg.teach.specifications.fitting import slope_names

PANEL = """set.seed(1); p <- data.frame(id = rep(1:40, each = 6), year = rep(1:6, 40))
p$x <- rnorm(240); p$z <- rnorm(240); p$w <- runif(240); p$n <- rpois(240, 4)
p$g <- c("b", "a", "c")[p$id %% 3 + 1]; p$f <- factor(p$g, c("c", "b", "a")); p$tr <- p$id %% 2
p$st <- c(3, 5, 100, 4, 3)[p$id %% 5 + 1]; p$y <- rnorm(240) + p$x + (p$year >= p$st) * p$year
p$rel <- ifelse(p$st == 100, -1000, p$year - p$st); p$cal <- p$year + 2000
u <- p[runif(240) > 0.2, ]; u$y[c(3, 50)] <- NA; u$x[7] <- NA; u$tr[20] <- NA; u$st[31] <- NA
"""
SA = "y ~ sunab(st, year) | id + year"
FITS = [
    *(f"y ~ {terms}, p" for terms in (
        "i(g)", "0 + i(g) + i(year)", "i(year) | id", "i(g, x)", "i(year, tr == 1, 2)",
        "i(tr == 1)",
        "i(year, g)", "i(year, g, ref = 2, ref2 = 'a')", "i(year, g, keep2 = 'a')", "i(g, i.tr)",
        "i(f, x, TRUE)", "i(year, ref = c(2, 3, 9))", "i(year, x, keep = 2:4, ref = 3)",
        "i(g, 'b')", "i(year, c(2, 4))", "i(g, ref = '@a|b')", "i(year - 3, log(w))", "i(g):x",
        "x * i(g)", "i(year, bin = list(a = 1:2))", "i(year, bin = list('2' = 1:2), ref = 3)",
        "i(year, x, bin = 'bin::2')", "i(year, tr) | id + year", "z | x ~ i(g)",
        "i(rel, ref = c(-1, -1000)) | id + year", "sunab(st, year)",
    )),
    *(f"y ~ x + sunab({arguments}) + z | id + year, {data}" for arguments in (
        "st, year", "st, rel", "st, year, ref.p = c(.F, -1)", "st, year, ref.p = .F + 0:1",
        "st, year, ref.c = 5", "st, year, att = TRUE", "st, year, no_agg = TRUE",
        "st, year, bin.rel = list('-3' = -4:-3, '2' = 2:3)", "st, year, bin.rel = -2:-1",
    ) for data in ("p", "u, weights = ~w, cluster = ~id")),
    f"{SA}, p[p$st < 100, ]", f"{SA}, u[u$st < 100, ], cluster = ~id + year",
    f"{SA}, p, subset = ~ year < 5", f"{SA}, u, vcov = 'hetero'",
    f"{SA}, transform(p, st = ifelse(st == 100, 0, st))",
    f"{SA}, transform(p, st = ifelse(st == 100, Inf, st))",
    f"{SA}, transform(p, w = w * (id > 3)), weights = ~w",
    "y ~ i(year), p, subset = ~ year > 1",
    "y ~ i(year), transform(p, y = ifelse(year == 1, NA, y))",
    "y ~ i(year, tr, ref = 3) + x | id + year, u, weights = ~w, cluster = ~id",
    *(f"y ~ x | {effects}, {data}" for effects in (
        "id[cal]", "id[year, z]", "id[year] + year", "year + id[[year]]", "id + g[year]",
        "id + g[[year]]", "id[year] + g[z]", "g^tr[year] + id", "id[tr]", "id[year] + year[z]",
    ) for data in ("p", "u, weights = ~w, cluster = ~id")),
    "y ~ 1 | id[year] | x ~ z, p, cluster = ~g", "y ~ x | id[year] + year, p, cluster = ~id + year",
    "y ~ l(x) + l(x, 2) + f(z) + d(z), u, panel.id = ~id + year",
    "y ~ l(x, 0:2) + l(z, -1:1) | id, p[240:1, ], panel.id = c('id', 'year')",
    "d(y) ~ f(x, 1:2) + d(z, 2) + l(log(w), 1), p, panel.id = 'id,year'",
    "y ~ x | year, p, panel.id = ~id + year, vcov = 'cluster'",
]  # fmt: skip


def agree(code, rtol=1e-6):
    assert_as_in_r(PANEL + code, rtol=rtol)


@pytest.mark.parametrize("arguments", FITS)
def test_fits(arguments):
    """fixest's iterations for trends stop at about six digits."""
    fit = f"m <- feols({arguments}); "
    answer = "c(coef(m), se(m), pvalue(m), n = nobs(m), r2(m, c('ar2', 'r2')))"
    agree(fit + answer, 1e-4 if "[" in arguments.partition(",")[0] else 1e-6)


STAGGERED = "m <- feols(y ~ x + sunab(st, year) | id + year, u, weights = ~w, cluster = ~id); "
EVENTS = "m <- feols(y ~ x + i(year, tr, ref = 3) | id + year, u, cluster = ~id); "
TRENDS = "m <- feols(y ~ x | id[cal], p, weights = ~w); "
WALD = "unlist(wald(m, {}, print = FALSE)[1:4])"
PLOTTED = (
    "c(as.matrix(iplot({}, only.params = TRUE)$prms[c('x', 'estimate', 'ci_low', 'ci_high')]))"
)
ASKED = [
    *(STAGGERED + each for each in (
        "coef(summary(m))", "coef(summary(m, agg = 'att'))", "coef(summary(m, agg = 'cohort'))",
        "nobs(summary(m))", "c(as.matrix(confint(summary(m, agg = 'att', cluster = ~year))))",
        "c(as.matrix(confint(m, vcov = 'hetero')))",
        "coeftable(summary(m, agg = 'att'))", "coeftable(summary(m, agg = 'cohort'))",
        "coeftable(summary(m, agg = FALSE))", "se(summary(m, agg = 'ATT', vcov = 'hetero'))",
        "se(m, agg = 'att')", "coef(m, agg = FALSE)", "diag(vcov(m))", "m$coefficients",
        "as.matrix(confint(m))", "aggregate(m, 'att')", "aggregate(m, 'period')",
        "aggregate(m, 'cohort')", "aggregate(m, 'att', use_weights = FALSE)",
        "aggregate(m, c(post = 'year::[01]'))", "aggregate(m, '(year)::(-[23])')",
        WALD.format("'year::-'"), WALD.format("'cohort::5', vcov = 'iid'"), PLOTTED.format("m"),
    )),
    *(EVENTS + each for each in (
        WALD.format("'::[12]'"), WALD.format("drop = 'year'"), WALD.format("c('::1', '!year')"),
        PLOTTED.format("m, ci_level = 0.9"), "aggregate(m, c(post = '::[456]'))",
        "unname(predict(m, p[5, ]))", "unname(predict(m, transform(p[1:6, ], tr = 0)))",
    )),
    *(TRENDS + each for each in (
        "unname(predict(m, transform(p[1:9, ], cal = 2010)))", "fixef(m)[['id']]",
        "fixef(m)[['id[[cal]]']]", "r2(m, 'wr2')",
    )),
    f"unname(predict(feols({SA}, p)))",
    "k <- 2; coef(feols(y ~ i(year, x, ref = k), p))",
    "c(i(p$g, p$x, ref = 'a'))",
    "coeftable(fepois(n ~ sunab(st, year) | id + year, p, cluster = ~id))[, 1:2]",
    "coeftable(fepois(n ~ i(year, tr, 2) | id + year, u, cluster = ~id))[, 1:2]",
    "coeftable(fepois(n ~ x | id[year], p, cluster = ~id))[, 1:2]",
    "m <- fepois(n ~ x + z | id, p); " + WALD.format("'x|z'"),
]  # fmt: skip


@pytest.mark.parametrize("code", ASKED)
def test_what_is_asked_of_a_fit(code):
    agree(code, 1e-4 if "fepois" in code else 1e-6)


@pytest.mark.parametrize(
    "terms",
    [
        "i(year, black, ref = 1983) + union | nr + year",
        "i(year) + i(educ > 12, exper)",
        "sunab(1982 + educ %% 3 * 3, year) | nr + year",
        "union + sunab(1982 + educ %% 3 * 3, year, agg = 'att') | nr + year",
        "union | nr[year] + year",
        "union | nr + black^hisp[I(exper^2)]",
    ],
)
def test_generated_code_gives_the_same_in_r(terms):
    fit = nbreg.lm(f"lwage ~ {terms}", nbreg.dataset("wagepan"), weights="hours", vcov="~nr")
    _, _, *lines = r_code(fit.model).splitlines()  # the first two read the data from a file
    table = R("coeftable({d <- wagepan; " + "\n".join(lines) + "})[, 1:2]")
    same(fit.tidy()[["estimate", "se"]], table, rtol=1e-5, names=False)


@pytest.mark.parametrize("vcov", ["iid", "HC1", "~nr"])
@pytest.mark.parametrize("family", ["logit", "quasipoisson"])
def test_generated_code_gives_a_glms_errors_in_r(family, vcov):
    fit = nbreg.glm("union ~ educ + i(year)", nbreg.dataset("wagepan"), family=family, vcov=vcov)
    converged = r_code(fit.model).replace("family =", "glm.tol = 1e-12, family =")
    _, _, *lines = converged.splitlines()
    table = R("coeftable({d <- wagepan; " + "\n".join(lines) + "})[, 1:2]")
    same(fit.tidy()[["estimate", "se"]], table, rtol=1e-4, names=False)


def test_specifications_offer_only_the_averages_of_sunab():
    d = nbreg.dataset("wagepan").assign(start=lambda d: 1983 + 2 * (d.nr % 4))
    fit = nbreg.lm("lwage ~ sunab(start, year) | nr + year", d)
    assert slope_names(fit.model) == list(fit.coef.index)


def test_wald_prints_its_test_once():
    shown = printed(PANEL + EVENTS + "wald(m, '::[12]')")
    assert shown.count("year::1:tr and year::2:tr are all zero") == 1


def test_iplot_and_coefplot_draw():
    shown = printed(PANEL + EVENTS + "iplot(list(a = m, b = m), main = 'Zones'); coefplot(m)")
    assert "Zones" in shown
    assert "Coefficients" in shown
