"""emmeans: means over a grid, their contrasts, and the adjustments for several tests."""

import pytest
from answers import R, same
from r_values import assert_as_in_r, printed, value_of
from test_r_plots import scene_of

from nbreg import NbregError

PACKAGES = ("emmeans", "broom")
FITS = {
    "m": "lm(breaks ~ wool * tension, warpbreaks[-c(1, 2, 30), ])",
    "k": "lm(mpg ~ factor(cyl) * wt + am + log(hp), mtcars)",
    "g": "glm(breaks ~ wool + tension, quasipoisson, warpbreaks)",
    "b": "glm(cbind(carb, 9 - carb) ~ factor(cyl) + wt, binomial, mtcars)",
    "l": "lm(log(breaks) ~ tension + wool, warpbreaks)",
    "holes": "lm(mpg ~ factor(cyl) * factor(gear), mtcars)",
    "ozone": "aov(Ozone ~ factor(Month) + poly(Wind, 2), airquality, subset = Day > 3)",
}
WORDS = (
    "w <- transform(warpbreaks, g = rep(c('a-b', 'c d', '1'), 18), h = rep(c('1', '2'), 27),"
    " yes = rep(c(TRUE, FALSE, FALSE, FALSE, TRUE, TRUE), 9)); "
)


def script(call):
    fits = (f"{name} <- {fit}; " for name, fit in FITS.items() if f"({name}," in call)
    return "".join(fits) + WORDS * ("w)" in call) + call


@pytest.mark.parametrize(
    "call",
    [
        "emmeans(m, ~ tension)", "emmeans(m, c('tension', 'wool'))", "emmeans(m, ~ wool | tension)",
        "emmeans(m, 'tension', by = 'wool', level = 0.9)", "lsmeans(m, 'wool')", "emmeans(m, ~ 1)",
        "emmeans(m, 'tension', at = list(tension = c('H', 'L'), wool = 'B'))",
        "emmeans(k, 'cyl')", "emmeans(k, ~ wt | cyl, at = list(wt = c(3.5, 2)))",
        "emmeans(k, ~ am * wt)", "emmeans(ozone, 'Month')", "emmeans(holes, ~ cyl)",
        "emtrends(k, ~ cyl, var = 'wt')", "emtrends(k, ~ 1, var = 'hp')",
        "emtrends(ozone, 'Wind', var = 'Wind', at = list(Wind = c(5, 15)))",
        "emtrends(b, ~ 1, var = 'wt', type = 'response')",
        "emmeans(g, 'tension')", "emmeans(g, 'tension', type = 'response', infer = TRUE)",
        "emmeans(b, 'cyl', type = 'response', infer = TRUE)", "emmeans(l, 'wool', type = 'resp')",
        "emmeans(lm(sqrt(mpg) ~ am, mtcars), 'am', type = 'response')",
        "emmeans(lm(log10(mpg) ~ am, mtcars), pairwise ~ am, type = 'response')$contrasts",
        "emmeans(lm(mpg ~ am + wt, mtcars, weights = carb), 'am')",
        "emmeans(glm(mpg ~ am + wt, gaussian, mtcars), 'am')",
        "emmeans(glm(carb ~ am + offset(log(hp)), poisson, mtcars), 'am')",
        "emmeans(lm(breaks ~ h + yes, w), ~ yes * h)",
        "test(emmeans(l, 'tension', type = 'response'))",
        "confint(emmeans(m, ~ tension * wool), by = 'tension', adjust = 'bonferroni')",
    ],
)  # fmt: skip
def test_means_and_slopes(call):
    assert_as_in_r(script(f"as.data.frame({call})"), PACKAGES)


@pytest.mark.parametrize(
    "call",
    [
        "pairs(emmeans(m, ~ tension))", "pairs(emmeans(m, ~ wool * tension), reverse = TRUE)",
        "emmeans(m, pairwise ~ tension | wool)$contrasts", "pairs(emmeans(k, 'cyl'))",
        "pairs(emmeans(m, ~ wool * tension), by = 'wool')", "confint(pairs(emmeans(m, 'tension')))",
        "summary(pairs(emmeans(m, ~ tension | wool)), by = NULL, infer = TRUE)",
        "pairs(emmeans(m, ~ tension | wool), by = NULL)",
        "emmeans(m, pairwise ~ tension, adjust = 'BH', level = 0.9, infer = TRUE)$contrasts",
        "confint(emmeans(m, pairwise ~ tension))$contrasts",
        "confint(pairs(emmeans(m, pairwise ~ tension, level = 0.8)))",
        "pairs(emmeans(m, ~ tension, level = 0.8, adjust = 'sidak'), infer = TRUE)",
        "emtrends(k, pairwise ~ cyl, var = 'wt')$contrasts",
        "pairs(emmeans(k, ~ hp * wt, at = list(wt = c(-3, 2.5))))",
        "pairs(emmeans(lm(breaks ~ g + h, w), ~ g * h))", "pairs(emmeans(holes, ~ cyl))",
        "pairs(emmeans(holes, ~ cyl | gear), adjust = 'holm', infer = TRUE)",
        "pairs(emmeans(g, 'tension', type = 'response'), infer = TRUE)",
        "pairs(emmeans(b, 'cyl'), type = 'response')", "pairs(emmeans(l, 'tension'))",
        "contrast(emmeans(l, 'tension', type = 'response'))",
        "contrast(emmeans(l, 'tension', type = 'response'), list(sum = c(1, 1, 0)))",
        "contrast(emmeans(m, 'tension'), list(c(1, -0.5, -0.5), c(0, 1, -1)))",
        "contrast(emmeans(m, 'tension'), list(c(2/3, -1/3, -1/3)))",
        "contrast(emmeans(m, ~ wool * tension), 'poly')", "contrast(emmeans(m, 'wool'), 'consec')",
        *(f"contrast(emmeans(ozone, 'Month'), '{method}', adjust = 'holm', infer = TRUE)"
          for method in ("eff", "consec", "trt.vs.ctrl", "trt.vs.ctrlk", "revpairwise")),
        *(f"summary({what}(emmeans(m, 'tension')), adjust = '{adjust}', infer = TRUE)"
          for adjust in ("none", "tukey", "sidak", "scheffe", "bonferroni", "BY")
          for what in ("pairs", "identity", "contrast")
          if (adjust, what) != ("scheffe", "contrast")),
    ],
)  # fmt: skip
def test_contrasts(call):
    assert_as_in_r(script(f"as.data.frame({call})"), PACKAGES, rtol=1e-5)


@pytest.mark.parametrize(
    "call",
    [
        "tidy(emmeans(m, ~ tension | wool))", "tidy(emtrends(k, 'cyl', var = 'wt'))",
        "tidy(pairs(emmeans(m, ~ tension | wool)))", "tidy(pairs(emmeans(m, ~ wool)))",
        "tidy(pairs(emmeans(m, ~ wool * tension)), conf.int = TRUE)",
        "tidy(emmeans(g, 'tension', type = 'response'), conf.int = TRUE, conf.level = 0.9)",
        "data.frame(emmeans(m, 'wool'))", "summary(emmeans(m, 'wool'))[2, 'SE']",
    ],
)  # fmt: skip
def test_as_a_frame(call):
    assert_as_in_r(script(call), PACKAGES, rtol=1e-5)


def test_the_table_says_what_it_shows():
    shown = printed(script("emmeans(l, pairwise ~ tension, type = 'response')"))
    assert "Marginal means of log(breaks)" in shown
    assert "Averaged with equal weights over the levels of wool." in shown
    assert "Intervals are at 95%." in shown
    assert "L / M" in shown
    assert "P-values are adjusted by Tukey's method." in shown
    assert "interaction" not in shown
    assert "At wt = 3.217 and hp = 146.7." in printed(script("emmeans(k, 'cyl')"))
    assert "interaction `wool:tension`" in printed(script("emmeans(m, 'wool')"))


def test_a_note_says_when_the_data_have_changed_since_the_fit():
    code = "x <- mtcars; f <- lm(mpg ~ am + wt, x); x${} <- 2 * x$wt; emmeans(f, 'am')"
    assert "R gives other means, since `wt` has changed" in printed(code.format("wt"))
    assert "R gives" not in printed(code.format("other"))


def test_robust_errors_carry_over():
    fit = "r <- lm(mpg ~ am + wt, mtcars, vcov = 'HC1'); "
    ours = value_of(fit + "summary(pairs(emmeans(r, 'am')))$SE").floats
    assert ours == pytest.approx(value_of(fit + "sqrt(vcov(r)[2, 2])").floats)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("emmeans(m, ~ tensoin)", "Did you mean `tension`"),
        ("emmeans(m, 'wool', at = list(tension = 'X'))", 'no level "X"'),
        ("emmeans(k, 'cyl', at = list(hp = -1))", "no value at some point"),
        ("emmeans(k, 'cyl', at = list(hp = 1:200, wt = 1:200))", "points in a grid"),
        ("emtrends(k, ~ am, var = 'cyl')", "is a factor"),
        ("emtrends(k, ~ am)", "needs the variable"),
        ("contrast(emmeans(m, 'tension'), 'trt.vs.ctrl')", 'adjust = "sidak"'),
        ("contrast(emmeans(m, 'tension'), list(c(1, -1)))", "There are 3 means"),
        ("contrast(emmeans(m, 'tension'), adjust = 'scheffe')", "for means and pairs"),
        ("pairs(emmeans(k, 'wt'))", "two or more means"),
        ("pairs(emmeans(m, 'tension'))[1:2]", "Take the table first"),
        ("rbind(emmeans(m, 'tension'), emmeans(m, 'tension'))", "Take the table first"),
        ("contrast(mutate(emmeans(m, 'tension'), emmean = 0))", "nothing changed"),
        ("emmeans(lm(1 / mpg ~ am, mtcars), 'am', type = 'response')", "can't undo"),
        ("emmeans(lm(log(mpg + 1) ~ am, mtcars), 'am', type = 'response')", "can't undo"),
        ("emmeans(lm(mpg ~ I(hp > 99), mtcars), 'hp')", "Make it a column"),
        ("emmeans(lm(breaks ~ as.numeric(tension) + wool, warpbreaks), 'wool')", "Make it a col"),
        ("emmeans(lm(breaks ~ wool / tension, warpbreaks), 'tension')", "is nested in `wool`"),
        (
            "emmeans(lm(len ~ supp + z, transform(ToothGrowth, z = paste(supp, dose))), 'z')",
            "nested",
        ),
        ("emmeans(glm(carb ~ am, poisson, mtcars, offset = log(wt)), 'am')", "in the formula"),
        ("emmeans(lm(mtcars$mpg ~ mtcars$am), 'am')", "with `data =`"),
        ("emmeans(feols(mpg ~ am | cyl, mtcars), 'am')", "for `lm`, `aov` and `glm`"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(NbregError, match=message):
        value_of(script(call))


def test_the_plot_has_each_mean_and_its_interval():
    means = script("e <- emmeans(m, 'tension'); ")
    drawn = {mark.kind: mark for mark in scene_of(means + "plot(e)").marks}
    same(drawn["points"].x, R(f"library(emmeans); {means} summary(e)$emmean"))
    same(drawn["segments"].x, R(f"library(emmeans); {means} summary(e)$lower.CL"))
    same(drawn["segments"].x2, R(f"library(emmeans); {means} summary(e)$upper.CL"))
