"""`melt`, `separate` and their kin, and the readers of openxlsx, xlsx and rio."""

import pandas as pd
import pytest
from answers import R, same
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError
from nbreg.r.session import ScriptSession

PACKAGES = ("reshape2", "tidyr", "purrr", "stringr", "rio")
K = (
    "k <- data.frame(id = c('a-1', 'b 2.x', NA, 'c'), g = factor(c(1, 2, 1, 2)),"
    " x = c(1.5, NA, 3, 4), y = 4:1); "
)


@pytest.mark.parametrize(
    "code",
    [
        "melt(k)", "melt(k[-2], 'id')", "melt(k, id = 1:2, na.rm = TRUE)", "melt(cars[1:2, ])",
        "rownames(melt(k, na.rm = TRUE))", "melt(k, measure.vars = 'y')",
        "melt(k, id.vars = 'g', measure.vars = c('y', 'x'), variable.name = 'v', value.name = 'w')",
        "melt(cor(cars))", "melt(matrix(1:4, 2))",
        "melt(table(am = mtcars$am, mtcars$cyl > 5))[-2]",
        "melt(cbind(u = c(1, NA)), c('r', 's'), na.rm = TRUE)", "melt(UCBAdmissions)",
        "separate(k, id, c('l', 'n'))", "separate(k, 'id', c(NA, 'n'), '-', remove = FALSE)",
        "separate(k, x, c('x', 'rest'))", "unite(k, z, y, g)", "unite(k, 'z', g:y, sep = '')",
        "unite(k, z, c(y, x), remove = FALSE)", "str_extract(k$id, '[0-9]+')",
        "reduce(1:4, `*`)", "reduce(list(k[3:4], k[c(2, 4)]), merge, by = 'y')",
        "reduce(1:3, ~ .x * 10 + .y, .init = 9)",
        "as.data.frame(diag(2), row.names = c('u', 'v'))['v', ]",
        "lapply(svd(cbind(1:3, c(2, 0, 5)), nu = 3, nv = 0), dim)[-1]", "dim(svd(diag(3), 1)$u)",
        'names(data.frame(c("Peanut Butter Oreo", "Cookie Dough", "Mint Chocolate Chip", "Fig")))',
        "m <- lm(mpg ~ wt, mtcars); confint(coeftest(m, vcovHC), level = 0.9)",
        "confint(coeftest(lm(mpg ~ wt, mtcars), df = Inf), 'wt')",
        "k$day <- seq.Date(as.Date('2020-01-01'), by = 'month', length.out = 4); data.matrix(k)",
        "k$day <- as.Date('2020-01-01') + 0:3; ts(k, frequency = 4)[, 'x']",
        "melt(table(high = mtcars$mpg > 20, am = mtcars$am))",
        "melt(table(x = c(1, 2, NA, 10), y = c('a', NA, 'b', 'a'), useNA = 'ifany'))",
        "data.table::melt(data.table::data.table(id = c('a', 'b'), x = 1:2, l = c(TRUE, FALSE)))",
        "dim(matrix(, 2, 3))", "seq(1, 9, , 3)", "k[, 3:4, ]", "coef(lm(y ~ x, k, , 1:4))",
        "f <- function(a = 1, b = 2, z) c(a, b, missing(a)); f(, 5, )",
    ],
)  # fmt: skip
def test_values(code):
    assert_as_in_r(K + code, PACKAGES)


@pytest.mark.usefixtures("among_the_files")
@pytest.mark.parametrize(
    "code",
    [
        "openxlsx::read.xlsx('tests/files/untidy.xlsx')",
        "openxlsx::read.xlsx('tests/files/untidy.xlsx', 1, detectDates = TRUE)",
        "openxlsx::read.xlsx('tests/files/untidy.xlsx', startRow = 4, colNames = FALSE)",
        "openxlsx::read.xlsx('tests/files/untidy.xlsx', sheet = 'second', startRow = 3)",
        "na.omit(xlsx::read.xlsx('tests/files/untidy.xlsx', 1)[-3])",
        *(f"xlsx::read.xlsx('tests/files/gaps.xlsx', 1, header = {each})" for each in "TF"),
        *(f"openxlsx::read.xlsx('tests/files/gaps.xlsx', colNames = {each})" for each in "TF"),
        "openxlsx::read.xlsx('tests/files/gaps.xlsx', 2)",
        "openxlsx::read.xlsx('tests/files/gaps.xlsx', 2, detectDates = TRUE)[2]",
        "xlsx::read.xlsx('tests/files/untidy.xlsx', sheetName = 'second', startRow = 3)",
        "xlsx::read.xlsx('tests/files/untidy.xlsx', 2, startRow = 4, header = FALSE)",
        "import('tests/files/untidy.xlsx', which = 2, skip = 2)",
        "import('tests/files/survey.csv')",
        "class(import('tests/files/survey.dta'))",
        "import('tests/files/survey.sav')[1:2]",
    ],
)
def test_files(code):
    assert_as_in_r(code, PACKAGES)


@pytest.mark.usefixtures("among_the_files")
@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("library(xlsx); library(openxlsx); read.xlsx(f, 1)", "2nd.job"),
        ("library(xlsx); read.xlsx(f, sheet = 1)", "2nd.job"),
        ("read.xlsx(f, sheetIndex = 1)", "X2nd.job"),
    ],
)
def test_the_arguments_or_the_library_say_whose_reader_is_meant(code, name):
    assert value_of(f"f <- 'tests/files/untidy.xlsx'; {code}").names[1] == name


@pytest.mark.usefixtures("among_the_files")
@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("read.xlsx('tests/files/untidy.xlsx', 2)", "use `startRow = 3`"),
        ("read.xlsx('tests/files/gaps.xlsx', sheetIndex = 1)", "R gives an empty row"),
        ("read.xlsx('tests/files/gaps.xlsx', sheetIndex = 2)", "which count seconds"),
        ("read.xlsx('tests/files/gaps.xlsx', 2, detectDates = TRUE)", "Here it is the day"),
    ],
)
def test_notes_on_workbooks(code, said):
    assert said in printed(code)


def test_a_table_of_stargazer_can_be_written_out():
    lines = value_of("stargazer(lm(mpg ~ wt, mtcars))").labels().tolist()
    assert any(line.startswith("wt") and "5.344" in line for line in lines)
    assert any(r"\end{tabular}" in line for line in lines)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("Sys.setlocale('LC_TIME', 'fr_FR')", "stay those of English"),
        ("devtools::install_github('someone/labs')", "someone/labs is not installed"),
        ("'wooldridge' %in% rownames(installed.packages())", "TRUE"),
        ("'ISLR' %in% installed.packages()[, 'Package']", "FALSE"),
        ("margins(glm(am ~ wt + vs, binomial, mtcars))", "R gives a slope for `vs`"),
        ("margins::margins(lm(mpg ~ I(hp > 120), mtcars))", "R gives no row to `I(hp > 120)`"),
        ("seq(as.Date('2020-01-01'), as.Date('2020-12-31'), length.out = 5)", '"2020-04-01" '),
        ("p <- ggplot(cars, aes(speed)); (p + p) / (p | p); 'went on'", "went on"),
        ("ggplot(cars, aes(speed)) + geom_bar(stat = 'bin', bins = 5)", "Figure"),
        (K + "separate(k, id, c('l', 'n'))", "The rest are dropped"),
    ],
)
def test_what_is_said(code, said):
    assert said in printed(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("melt(data.frame(value = 'a', x = 1))", "value.name"),
        ("melt(cars, 'sped')", "Did you mean `speed`"),
        ("separate(cars, speed, 'a', '(1)')", "group in brackets"),
        ("import('d.RData')", "use `load`"),
        ("melt(list(a = 1:4, b = 5:6))", "bind_rows"),
        ("c(1, , 2)", "comma too many"),
        ("round(, 2)", "needs its argument `x`"),
        ("function(a, , b) a", "name"),
        ("(ggplot(cars) | ggplot(cars)) / 2", "can't be used"),
        ("reduce(list(), sum)", "nothing to reduce"),
        ("cv.glmnet(1, 2)", "LassoCV"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


@pytest.mark.parametrize(
    "model", ["am ~ wt, binomial", "vs ~ mpg + hp, binomial", "carb ~ wt + qsec, poisson"]
)
def test_profiled_intervals_to_the_digits_that_r_prints(model):
    assert_as_in_r(f"confint(glm({model}, mtcars))", rtol=1e-6)


@pytest.mark.parametrize(
    "effects",
    [
        "lm(mpg ~ wt * g + hp, transform(mtcars, g = factor(cyl)))",
        "glm(am ~ wt + vs, binomial, mtcars), at = list(wt = 2:3)",
        "lm(mpg ~ wt * am, mtcars), at = list(am = 1)",
        "glm(carb ~ wt + l + factor(cyl) + am, poisson, transform(mtcars, l = vs == 1))",
    ],
)
def test_the_summary_of_margins_has_the_rows_and_columns_of_r(effects):
    # R's derivatives are numerical.
    code = f"lapply(summary(margins::margins({effects})), unname)"
    assert_as_in_r(code, rtol=1e-3)


def test_attaching_margins_gives_a_dummy_its_slope():
    script = "library(margins); margins(glm(am ~ wt + vs, binomial, mtcars))$estimate[2]"
    slope = R("margins::margins_summary(glm(am ~ wt + vs, binomial, mtcars))$AME[1]")
    same(ScriptSession().value(script), slope, rtol=1e-4)


def test_saved_date_times_come_with_a_note(tmp_path):
    script = ScriptSession({"d": pd.DataFrame({"at": pd.to_datetime(["2020-01-01 08:30"])})})
    script.reaches_files = True
    path = (tmp_path / "d.rds").as_posix()
    outputs = script.run(f"saveRDS(d, '{path}'); back <- readRDS('{path}')")
    assert "R gives `at` as date-times" in repr(outputs[0].thing)
