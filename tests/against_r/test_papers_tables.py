"""Several fits, effects by group, balance tables and the table packages, against R's."""

import re

import numpy as np
import pytest
from answers import R, numbers, same
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of

import nbreg
from nbreg import NbregError


@pytest.mark.parametrize(
    "formula",
    [
        "lwage ~ educ + sw(exper, tenure + married) + female",
        "lwage ~ csw(educ, exper^2, female:married)",
        "c(wage, log(wage)) ~ sw0(educ, exper) | csw0(numdep, female^married)",
        "lwage ~ mvsw(educ, exper, tenure)",
        "lwage ~ sw(educ, exper) - 1",
        "c(wage, lwage) ~ csw0(female) | educ ~ numdep",
    ],
)
def test_steps_give_the_fits_of_fixest_in_its_order(formula):
    fits = f"m <- feols({formula}, wage1, vcov = 'hetero'); "
    assert_as_in_r(fits + "unname(unlist(lapply(as.list(m), function(x) c(coef(x), se(x)))))")


SEVERAL = "m <- feols(c(wage, lwage) ~ csw(educ, exper) | sw0(numdep), wage1); "


@pytest.mark.parametrize(
    "code",
    [
        "names(m)",
        "coef(m)",
        "coeftable(m)",
        "confint(m)",
        "se(m[lhs = '^wage', rhs = 2])[c('educ', 'exper')]",
        "names(m[c(3, 1)])",
        "se(summary(m, cluster = ~tenure)[[8]])",
    ],
)
def test_several_fits_are_named_and_chosen_as_in_fixest(code):
    assert_as_in_r(SEVERAL + code)


@pytest.mark.parametrize("call", ["m", "summary(m)", "etable(m)", "compare(m)", "modelsummary(m)"])
def test_several_fits_show_side_by_side(call):
    shown = printed(SEVERAL + call)
    assert re.search(r"\(1\) .* \(8\)", shown)
    assert re.search(r"numdep fixed effects( +No){4}( +Yes){4}", shown)


ROUGH = 5e-3  # marginaleffects finds standard errors by forward differences
LOGIT = "mroz$kids <- pmin(mroz$kidslt6, 2); "
LOGIT += "m <- glm(inlf ~ educ * city + poly(age, 2, raw = TRUE) + factor(kids), binomial, mroz); "
GAPS = "m <- lm(lwage ~ educ * exper + log(age), mroz); "


@pytest.mark.parametrize(
    ("fit", "options"),
    [
        (LOGIT, "by = 'city'"),
        (LOGIT, "by = c('city', 'kids'), variables = c('age', 'kids')"),
        (LOGIT, "newdata = subset(mroz, city == 1 & kids == 0)"),
        (LOGIT, "mroz[7, ]"),
        (LOGIT, "wts = 'faminc', by = 'city', vcov = 'HC1'"),
        (LOGIT, "newdata = mroz[1:50, ], wts = 1:50, by = 'city', type = 'link'"),
        (GAPS, "by = 'city', wts = 'hours'"),
        (GAPS, "wts = mroz$hours[1:428]"),
        (GAPS, "newdata = data.frame(educ = 0:1, exper = c(1, 0), age = 40)"),
        ("m <- glm(kidsge6 ~ age, poisson, mroz, weights = educ); ", "wts = TRUE, by = TRUE"),
        (
            "k <- transform(mroz, g = ifelse(age > 40, 'old', 'young'), l = educ > 12); "
            "m <- glm(inlf ~ g * exper + l, binomial('probit'), k); ",
            "newdata = k[k$g == 'young' & k$exper > 3, ], by = 'l'",
        ),
        ("m <- feols(lwage ~ union * exper | nr, wagepan); ", "by = 'black'"),
        (
            "m <- feols(lwage ~ i(year, union, ref = 1980) + union | nr + year, wagepan); ",
            "variables = 'union', by = 'year'",
        ),
    ],
)
def test_average_slopes_are_those_of_marginaleffects(fit, options):
    code = f"{fit}a <- as.data.frame(avg_slopes(m, {options})); "
    columns = "a[, seq_len(which(names(a) == 'std.error'))]"
    assert_as_in_r(code + columns, ["marginaleffects"], rtol=ROUGH)
    assert_as_in_r(code + "a$estimate", ["marginaleffects"], rtol=1e-5)


def test_a_basis_in_a_glm_gives_the_slopes_of_the_same_model_in_powers():
    call = "avg_slopes(glm(inlf ~ educ + {}, binomial, mroz), mroz[1:50, ])$estimate"
    basis, powers = call.format("poly(age, 2)"), call.format("age + I(age^2)")
    right, theirs = (numbers(R(f"marginaleffects::{each}")) for each in (powers, basis))
    np.testing.assert_allclose(value_of(basis).values, right, rtol=1e-5)
    assert not np.allclose(theirs, right, rtol=0.01)
    assert "R gives other slopes" in printed(basis)
    assert "R gives" not in printed(powers)


def test_margins_by_group_in_python():
    mroz = nbreg.dataset("mroz")
    fit = nbreg.glm("inlf ~ educ * city + age", mroz, family="logit")
    found = nbreg.margins(fit, by="city", data=mroz[mroz.age > 40], weights="faminc").loc["educ"]
    theirs = R(
        "m <- glm(inlf ~ educ * city + age, binomial, mroz); marginaleffects::avg_slopes(m,"
        " subset(mroz, age > 40), 'educ', by = 'city', wts = 'faminc')[c('estimate', 'std.error')]"
    )
    assert found.index.tolist() == [0, 1]
    same(found[["estimate", "se"]].to_numpy(), theirs, rtol=ROUGH)


def _numbers_in(lines):
    """Each with its stars."""
    found = re.findall(r"(-?[\d,]*\d\.\d+(?:e-\d+)?)[)\]]?(\**)", "\n".join(lines))
    return [float(text.replace(",", "")) for text, _ in found], [stars for _, stars in found]


def _between(lines, first, last):
    start = next(at for at, line in enumerate(lines) if line.startswith(first))
    end = next(at for at in range(start, len(lines)) if re.match(last, lines[at]))
    return lines[start:end]


MODELS = (
    "a <- lm(inlf ~ educ + age + city, mroz); b <- glm(inlf ~ educ + age + city, binomial, mroz); "
    "q <- glm(inlf ~ educ, binomial('probit'), mroz); k <- glm(kidsge6 ~ educ, poisson, mroz); "
)


def _stargazers(arguments):
    call = f"stargazer({arguments}, type = 'text', no.space = TRUE)"
    theirs = R(f"library(stargazer); {MODELS}capture.output({call})")["values"]
    return printed(MODELS + call).splitlines(), theirs


@pytest.mark.parametrize(
    "arguments",
    [
        "a, b, report = 'vcstp*'",
        "a, b, report = 'vct*'",
        "a, b, report = 'vc*ps', ci = TRUE, ci.level = 0.9",
        "a, b, coef = list(NULL, c(0.1, 0.1, -0.01, 0.3)), report = 'vc*stp'",
        "a, b, se = list(1:4 / 100), p.auto = FALSE, report = 'vc*stp'",
        "a, t = list(1:4 + 0.5), p = list(1:4 / 45), report = 'vc*tp'",
        "b, apply.coef = exp, t.auto = FALSE, p.auto = FALSE, report = 'vc*stp'",
        "a, apply.coef = function(x) 100 * x, apply.se = function(x) 100 * x, ci = TRUE",
        "a, apply.se = function(x) 3 * x, apply.p = function(x) x / 2, report = 'vc*sp'",
        "b, apply.ci = exp, ci = TRUE",
        "b, coef = list(exp(coef(b))), ci.custom = list(exp(confint.default(b))), p.auto = FALSE",
    ],
)
def test_stargazers_numbers_and_stars(arguments):
    ours, theirs = (_numbers_in(_between(x, "educ", "--")) for x in _stargazers(arguments))
    # stargazer rounds p upwards, and gives a small number a further digit.
    np.testing.assert_allclose(ours[0], theirs[0], atol=1.1e-3)
    assert ours[1] == theirs[1]


@pytest.mark.parametrize("option", ["apply.coef = exp", "coef = list(exp(coef(b)))"])
def test_odds_ratios_keep_the_stars_of_the_fit(option):
    ours, theirs = _stargazers(f"b, {option}, ci = TRUE")
    estimates, stars = _numbers_in(_between(ours, "educ", "--"))
    order = "[c(2:4, 1), ]"
    right = numbers(R(f"{MODELS}exp(cbind(coef(b), confint.default(b))){order}"))
    np.testing.assert_allclose(estimates, right, atol=6e-4)
    assert stars[::3] == ["***", "", "", "*"] != _numbers_in(_between(theirs, "educ", "--"))[1][::3]
    assert "R gives other stars" in "\n".join(ours)


@pytest.mark.parametrize(
    "arguments",
    [
        "a, b, q, k",
        "b, b",
        "b, model.names = TRUE",
        "a, b, model.names = FALSE",
        "a, q, omit = c('age|city', 'educ'), omit.labels = c('Controls', 'School')",
        "a, q, omit = 'age', omit.labels = 'Controls', omit.table.layout = 'om#'",
        "a, q, omit.table.layout = 'snd', add.lines = list(c('Mine', 'Yes', 'No'))",
        "a, q, omit.table.layout = 'tac', column.labels = 'Mine', add.lines = list('Yes')",
    ],
)
def test_stargazer_shows_the_same_parts(arguments):
    words = r"\b(OLS|logistic|probit|Poisson|Controls|School|Mine|Yes|No|inlf|Constant|753)\b"

    def parts(lines):
        shown = "\n".join(lines)
        found = re.findall(words, shown)
        answers = [word for word in found if word in ("Yes", "No")]
        return set(found), answers, "(2)" in shown

    ours, theirs = _stargazers(arguments)
    assert parts(ours) == parts(theirs)
    assert ("p < 0.05" in "\n".join(ours)) == ("p<0.05" in "\n".join(theirs))


@pytest.mark.parametrize(
    "options",
    [
        "exponentiate = TRUE",
        "exponentiate = c(FALSE, TRUE), statistic = c('conf.int', 'statistic')",
    ],
)
def test_modelsummary_exponentiates(options):
    call = f"modelsummary(list(a, b), {options}, gof_map = NA"
    theirs = R(f"library(modelsummary); {MODELS}x <- {call}, output = 'data.frame'); c(t(x[4:5]))")
    theirs = theirs["values"]
    ours = _between(printed(f"{MODELS}{call})").splitlines(), "(Intercept)", "--")
    np.testing.assert_allclose(_numbers_in(ours)[0], _numbers_in(theirs)[0], atol=1.1e-3)


@pytest.mark.parametrize(
    "arguments",
    [
        "lwage ~ educ + exper, wage1",
        "wage ~ educ + exper^2 + female, wage1, vcov = 'hetero'",
        "hours ~ union + married | nr + year, wagepan, cluster = ~nr",
        "lwage ~ union | nr^black, wagepan, weights = ~hours, subset = ~year > 1982",
        "I(lwage / 1e5) ~ educ, wage1",
        "hours ~ union | nr[year], wagepan, cluster = ~nr",
    ],
)
def test_the_summary_of_feols_is_laid_out_as_fixest_does(arguments):
    assert_prints_as_in_r(f"summary(feols({arguments}))")


def test_a_table_lists_the_periods_of_sunab_and_names_trends():
    fit = "m <- feols(lwage ~ sunab(c(1983, 1985, 1e4)[nr %% 3 + 1], year) | nr + year, wagepan); "
    trended = "feols(lwage ~ union | nr[year], wagepan)"
    table = value_of(f"{fit}compare(m, {trended}, keep = 'year')").to_frame()
    theirs = R(
        "k <- transform(wagepan, s = c(1983, 1985, 1e4)[nr %% 3 + 1]);"
        " coef(feols(lwage ~ sunab(s, year) | nr + year, k))"
    )
    assert [name for name in table.index if "::" in name] == theirs["names"]
    assert table.loc["Trends in year by nr"].tolist() == ["No", "Yes"]
    assert value_of(f"{fit}etable(m, agg = 'att')").to_frame().index[0] == "ATT"


@pytest.mark.parametrize(
    "model",
    [
        "lwage ~ exper | educ ~ sibs + age, wage2",
        "lwage ~ exper | educ ~ sibs + age, wage2, vcov = 'hetero'",
        "lwage ~ exper | tenure | educ ~ sibs + age, wage2, cluster = ~KWW",
    ],
)
def test_the_summary_of_feols_has_the_tests_of_instruments(model):
    call = f"summary(feols({model}))"
    ours, theirs = printed(call).splitlines(), R(f"capture.output({call})")["values"]
    assert [line.rstrip() for line in ours[:13]] == [line.rstrip() for line in theirs[:13]]
    tests = (
        _numbers_in(line for line in lines if "stat =" in line and "Wald" not in line)[0]
        for lines in (ours, theirs)
    )
    np.testing.assert_allclose(*tests, rtol=1e-3)


def test_tables_take_summaries_and_name_a_first_stage():
    fit = "m <- feols(lwage ~ exper | educ ~ sibs, wage2); "
    staged = value_of(fit + "etable(m, stage = 1:2)").to_frame()
    assert list(staged.columns) == ["m, first stage", "m"]
    summaries = value_of(fit + "etable(summary(m, stage = 1:2))").to_frame()
    assert summaries.to_numpy().tolist() == staged.to_numpy().tolist()


def test_a_balance_table_has_the_tests_of_r(wage1):
    data = wage1[["wage", "numdep", "female"]].assign(
        wed=wage1.married.map({0: "no", 1: "yes"}), school=np.where(wage1.educ > 12, "c", "a")
    )
    two = nbreg.describe(data, by="female", test=True).to_frame()
    welch = R(
        "x <- t.test(wage ~ female, wage1); c(x$estimate, -diff(x$estimate), x$stderr, x$p.value)"
    )
    first, second, gap, error, p = numbers(welch)
    assert two.iloc[0, :3].tolist() == [f"{first:.2f}", f"{second:.2f}", f"{-gap:.2f}***"]
    assert two.iloc[1, 2] == f"({error:.2f})"
    assert two.loc["wage", "p"] == f"{p:.2e}"
    others = R(
        "with(wage1, c(t.test(numdep ~ female)$p.value, chisq.test(married, female)$p.value))"
    )
    same(two.loc[["numdep", "wed"], "p"].astype(float).to_numpy(), others, rtol=5e-3)
    four = nbreg.describe(data, by=["female", "school"], test=True).to_frame()
    theirs = R(
        "with(wage1, {g <- interaction(female, educ > 12);"
        " c(oneway.test(numdep ~ g)$p.value, chisq.test(married, g)$p.value)})"
    )
    same(four.loc[["numdep", "wed"], "p"].astype(float).to_numpy(), theirs, rtol=5e-3)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("feols(wage ~ sw(educ, exper):female, wage1)", "joined to the rest by `\\+`"),
        ("feols(wage ~ sw(educ) + csw(exper), wage1)", "takes one `csw`"),
        ("feols(wage ~ mvsw(a, b, c, d, e, f, g, h, i), wage1)", "fits in one formula"),
        ("lm(wage ~ csw(educ, exper), wage1)", "several fits in `feols`"),
        ("stargazer(b, apply.coef = exp, se = list(1:4))", "either scale"),
        ("stargazer(b, omit = c('a', 'b'), omit.labels = 'x')", "a label for each"),
        ("stargazer(b, report = 'vcx')", 'no "x"'),
        ("stargazer(b, label = 'a}\\\\input{x')", "`label` takes"),
        ("avg_slopes(b, by = 'cty')", "city"),
        ("avg_slopes(b, newdata = 'mean')", "as a frame"),
        ("avg_slopes(b, newdata = mroz['educ'])", "no `age`"),
        ("avg_slopes(b, wts = TRUE)", "weighted fit"),
        ("avg_slopes(b, wts = 'wage')", "missing in 325 rows"),
        ("rdrobust(mroz$wage, mroz$age)", "the package rdrobust"),
    ],
)
def test_a_refusal_names_its_cause(script, cause):
    with pytest.raises(NbregError, match=cause):
        value_of(MODELS + script)
