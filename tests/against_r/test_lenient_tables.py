"""A matter of looks never stops a table, and a model's options may depend on a condition."""

import pytest
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError

FIT = "k <- datasets::mtcars; m <- lm(mpg ~ wt, k); "


@pytest.mark.parametrize(
    ("call", "looks", "named"),
    [
        ("stargazer(m, type = 'text'{})", "decimal.mark = ','", "decimal.mark"),
        ("stargazer(m, type = 'text'{})", "style = 'io'", "style"),
        ("stargazer(m, type = 'text'{})", "title = c('a', 'b')", "title"),
        ("stargazer(m, type = 'text'{})", "digits = NA", "digits"),
        ("stargazer(m, type = 'text'{})", "omit.stat = 'theta'", "omit.stat"),
        ("stargazer(k, type = 'text'{})", "sumary.stat = 'n'", "Did you mean `summary.stat`?"),
        ("kable(head(k){})", "table.attr = 'class = x'", "table.attr"),
        ("kable(head(k){})", "format = 'rst'", "format"),
        ("kable(head(k){})", "col.names = 'a'", "col.names"),
        ("screenreg(m{})", "bold = 0.05", "bold"),
        ("modelsummary(m{})", "fmt = '%.3f'", "fmt"),
        ("etable(m{})", "fitstat = ~ r2, highlight = unknown(1)", "highlight"),
    ],
)
def test_a_table_is_drawn_as_without_it_under_a_note(call, looks, named):
    lines = printed(FIT + call.format(f", {looks}")).splitlines()
    notes = [line for line in lines if line.startswith("Note: ")]
    assert named in " ".join(notes)
    assert lines[len(notes) :] == printed(FIT + call.format("")).splitlines()


def test_datasummary_skim():
    words = printed(FIT + "k$wt[1:8] <- NA; datasummary_skim(k[c(1, 6)], histogram = F)").split()
    assert "mpg 25 0 20.1 6.0 10.4 19.2 33.9 wt 24 25 3.3 1.1 1.5 3.4 5.4" in " ".join(words)
    words = printed("datasummary_skim(warpbreaks, type = 'categorical')").split()
    assert "wool A 27 50.0 B 27 50.0 tension L 18 33.3" in " ".join(words)


def test_decorations_leave_the_table():
    decorated = "kable(k[1:2, 1:2], 'html', 1, NA, NA, 'c', 'Cars') |> row_spec(0, bold = TRUE)"
    shown = printed(FIT + decorated)
    assert "without `row_spec`" in shown
    assert shown.endswith(printed("kable(k[1:2, 1:2], digits = 1, caption = 'Cars')"))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("stargazer(m, p = list(1:9))", "`p`"),
        ("stargazer(m, perl = TRUE)", "perl"),
        ("stargazer(m, other = m)", "without the name `other`"),
        ("screenreg(m, override.se = 1:2)", "override.se"),
        ("modelsummary(m, standardize = TRUE)", "standardize"),
        ("etable(m, ssc = 1)", "ssc"),
    ],
)
def test_what_would_change_a_value_is_refused(call, named):
    with pytest.raises(NbregError, match=named):
        value_of(FIT + call)


@pytest.mark.parametrize("on", ["TRUE", "FALSE"])
@pytest.mark.parametrize(
    "fit",
    [
        "lm(mpg ~ wt, k, weights = if (on) 1 / wt else NULL)",
        "lm(mpg ~ wt, k, weights = {if (on) hp})",
        "lm(mpg ~ wt, k, subset = (if (on) am == 1 else TRUE))",
        "glm(am ~ wt, if (on) binomial else gaussian, k)",
        "feols(mpg ~ wt, k, vcov = if (on) 'hetero' else 'iid')",
        "lm(mpg ~ wt + wt:mpg, k)",
    ],
)
def test_an_option_may_be_an_if(fit, on):
    assert_as_in_r(f"{FIT}on <- {on}; m <- {fit}; c(coef(m), diag(vcov(m)))", rtol=1e-6)


@pytest.mark.parametrize("formula", ["mpg ~ wt | hp ~ disp + qsec", "mpg ~ 1 | cyl | hp ~ disp"])
def test_first_stages(formula):
    fit = f"{FIT}k$mpg[1:2] <- NA; m <- feols({formula}, k, vcov = 'hetero'); "
    assert_as_in_r(fit + "s <- summary(m, stage = 1); c(s$coefficients, se(s))")
    shown = printed(fit + "etable(m, stage = 1:2, digits = 3)")
    slope = value_of(fit + "summary(m, stage = 1)$coefficients['disp']").values.item()
    assert f"{slope:.3f}" in shown
