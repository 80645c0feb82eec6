"""Arrays, dates, periods and the other parts of base R that courses share."""

import zipfile
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of

import nbreg
from nbreg import NbregError

PACKAGES = ("zoo", "xts", "quantmod", "lubridate")
T = "t3 <- table(g = d$g, big = d$x > 5, h = d$h); "
A = "a <- array(1:24, 2:4, list(NULL, c('u', 'v', 'w'), NULL)); "
Q = "q <- xts(1:12, as.yearqtr(paste0(rep(1959:1961, each = 4), ':0', 1:4), format = '%Y:0%q')); "
D = "s <- xts(1:90, as.Date('2019-12-01') + 0:89); "

ARRAYS = [
    *(T + each for each in (
        "t3", "t3[, , 1]", "t3[2, 'TRUE', ]", "t3[1, 1, 2]", "t3[1:2, , 1, drop = FALSE]", "t3[5]",
        "prop.table(t3)", "prop.table(t3, c(1, 3))", "margin.table(t3, c(3, 1))", "addmargins(t3)",
        "margin.table(t3, 'big')", "apply(t3, 2, sum)", "apply(t3, c(3, 1), max)", "aperm(t3)",
        "as.data.frame(t3)", "data.frame(t3)", "round(100 * t3 / sum(t3), 1)", "ftable(t3)[, 1]",
        "xtabs(y ~ g + h + k, d)", "apply(t3, 3, function(m) m[1, 1] / m[2, 2])",
    )),
    *(A + each for each in (
        "a", "a[2, , ]", "a[, 'v', 2:3]", "a[, , 2] <- 0; a", "a[a > 20] <- NA; is.na(a)", "a * a",
        "apply(a, 3, range)", "apply(a, c(1, 2), range)", "apply(a, 1:3, sqrt)", "a > 3",
        "unname(a)", "rev(a)", "cumsum(a)", "ifelse(a > 3, 1, 0)", "pmin(a, 3)", "sort(a)", "-a",
        "which(a > 22)", "table(a > 3)", "a[25] <- 1; a", "as.numeric(a)", "diff(c(a))", "a + 1:2",
        "which(a > 21, arr.ind = TRUE)",
        "aperm(a, c(2, 1, 3))", "apply(a, 1, colSums)", "x <- 1:8; dim(x) <- c(2, 2, 2); x",
        "dimnames(a) <- list(p = 1:2, q = 1:3, r = 1:4); a[, , '2']",
    )),
    "set.seed(1); replicate(3, cbind(a = runif(2), b = 1))",
    "margin.table(table(d$g, d$h), 2:1)",
]  # fmt: skip
VALUES = [
    T + "list(dim(t3), class(t3), length(t3), names(dimnames(t3)), nrow(t3), colnames(t3))",
    A + "list(class(a), is.array(a), is.matrix(a), mean(a), c(a), identical(a, aperm(aperm(a))))",
    *(
        f"as.character(seq(as.Date('2020-01-31'), {rest}))"
        for rest in (
            "as.Date('2024-01-30'), 'years'", "by = 'month', length.out = 4", "length = 2, by = 3",
            "as.Date('2020-03-01'), by = 'month'", "as.Date('2019-01-01'), by = '-1 quarter'",
            "as.Date('2020-03-01'), '2 weeks'", "as.Date('2020-02-10'), length.out = 3",
            "by = 'day', along.with = 1:3",
        )
    ),
    "as.character(seq(to = as.Date('2020-05-15'), by = 'month', length.out = 3))",
    "x <- as.Date(c('2024-02-29', NA, '1965-12-05')); list(year(x), month(x), day(x), wday(x))",
    "x <- as.Date('2024-02-29'); list(quarter(x), yday(x), weekdays(x), months(x, TRUE))",
    "as.numeric(difftime(as.Date('2020-03-01'), as.Date('2020-01-01'), units = 'weeks'))",
    "as.character(ymd(c('2020-1-5', '20200229', '99/12/31', '2021-02-30', NA, '2001 Jan 3')))",
    "as.character(c(mdy('March 3rd, 1999'), mdy('1/2/03'), dmy('01022003'), ymd(20200105)))",
    "as.character(c(yq('1960:Q2'), ym('2020-11'), my('Feb 2001')))",
    "as.character(as.yearqtr(c('1961 Q1', '1999 Q4', NA)))",
    "as.character(sort(as.yearqtr(c('2001-3', '2000-2')))[1])",
    "as.character(as.yearqtr(c('2020-08-03', '1950-01-01'), format = '%Y-%m-%d'))",
    "x <- as.yearmon(c('2020-11', '1950-01')); list(format(x + 1/12), as.numeric(x))",
    "c(format(as.yearmon('Mar 2001'), '%Y/%m'), format(as.Date(as.yearqtr(2000.5))))",
    "paste(as.yearqtr(2000.5), as.yearmon(2000.5))",
    "format(as.yearmon('03/2001', '%m/%Y'))",
    *(Q + f"as.numeric(q['{each}'])" for each in ("1960::1961", "1959-07::1960-01", "/1959")),
    "x <- as.yearqtr(2000:2002); c(as.character(x - x[1]), as.character(x > 2000.5))",
    Q + "list(format(index(q)), format(end(q)), as.numeric(400 * log(q / stats::lag(q))))",
    *(D + f"as.numeric(s['{each}'])" for each in ("2020-01", "2020-01-30/", "20191205/20191207")),
    "as.numeric(as.xts(ts(1:9, start = 2000, frequency = 4))['2001'])",
    "cbind(as.data.frame(Nile), data.frame(Nile))",
    D + "rownames(data.frame(a = s, b = 2 * s))",
    Q + "rownames(as.data.frame(as.zoo(q)))",
    "data(state); state.center",
    "tibble::rownames_to_column(data.frame(a = 1:2, row.names = c('u', 'v')), 'id')",
    "suppressWarnings(xtabs(Freq ~ ., UCBAdmissions))[, , 'B']",
    "Lag(c(3, 1, 4, 1), 1:2)",
    "Delt(c(3, 1, 4, 1), k = 2, type = 'log')",
    D + "as.numeric(Delt(s)['2020-02'])",
    "set.seed(1); as.numeric(arima.sim(list(order = c(0, 1, 0)), n = 5, mean = -0.2))",
    *(
        f"set.seed(1); jitter({each})"
        for each in (
            "d$x", "d$count, 3", "c(a = 0, b = 0.123456, c = 10)", "c(-3, -3)", "0",
            "c(1, NA, Inf, 3)", "1:4, amount = 0", "1:4, amount = 2", "matrix(1:4, 2)", "1234.567",
        )
    ),
    "f <- function(m = c('trend', 'tr', 'dyn')) match.arg(m); c(f(), f('d'), f('tr'), f(NULL))",
    "match.arg(c('me', 's', 'x'), c('mean', 'sd'), several.ok = TRUE)",
    "f <- Vectorize(function(a, b = 2, v) sum(v) + a^b, c('a', 'b')); f(1:3, v = 1:4)",
    "f <- Vectorize(function(m, k) c(lo = m - k, hi = m + k)); f(1:3, 2)",
    "structure(1:3, .Names = 3:5)",
    "structure(1:6, dim = 2:3, dimnames = list(c('a', 'b'), NULL))",
    "structure(c(2L, NA, 1L), .Label = c('lo', 'hi'), class = c('ordered', 'factor'))",
    "structure(list(a = 1:2, b = c('x', 'y')), class = 'data.frame', row.names = c(NA, -2L))",
    "rownames(structure(list(1:2), row.names = c('p', 'q'), names = 'a', class = 'data.frame'))",
    "format(structure(18000, class = 'Date'))",
    "start(structure(1:8, tsp = c(2000.25, 2002, 4), class = 'ts'))",
    "x <- 1:2; attr(x, 'times') <- 'kg'; list(attr(x, 'times'), sum(x))",
    "x <- c(a = '1.5'); class(x) <- 'numeric'; x",
    "f <- factor(c('a', 'b', 'c', 'd')); levels(f) <- list(Z = c('c', 'a'), Y = 'b', X = 'e'); f",
    "library(magrittr); d %>% head(9) %$% cor(x, y) %>% round(3)",
    "replicate(2, { return(3); 4 })",
    "list(month.abb, month.name[2], length(mean))",
    *(
        f"k <- qr({each}); list(qr.Q(k), qr.R(k))"
        for each in ("cbind(1, d$x, d$z)", "diag(3)", "matrix(c(1, 2, 3, 4), 2)")
    ),
    "k <- qr(cbind(1, d$x)); list(qr.fitted(k, d$y), qr.resid(k, d$y), solve.qr(k, d$y))",
]  # fmt: skip


@pytest.mark.parametrize("code", [*ARRAYS, *VALUES])
def test_value(code):
    if "qr.Q" in code:
        code = f"lapply({{{code}}}, as.vector)"
    assert_as_in_r(code, PACKAGES)


@pytest.mark.parametrize(
    "code",
    [
        "table(a = c(1, 2, 1), b = c('x', 'y', 'y'), c = c('u', 'u', 'v'))",
        "table(1:2, c(1, 1), 1:2)",
        "array(1:8, c(2, 2, 2))",
        "array(1:8, c(2, 1, 2, 2), list(NULL, 'a', NULL, c('u', 'v')))",
        "ftable(table(aa = c(1, 2, 1), b = c('x', 'y', 'y'), c = c('u', 'u', 'v')))",
        "ftable(xtabs(~ g + k + h, d))",
        "zoo::as.yearqtr(c(2000, 2000.25))",
    ],
)
def test_printed(code):
    assert_prints_as_in_r(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (A + "a[1, 2]", "3 dimensions"),
        (A + "a[cbind(1, 2, 3)]", "no matrix of positions"),
        (A + "head(a, 1)", "takes no array"),
        (A + "as.data.frame(a)", "as.table"),
        (A + "apply(a, 4, sum)", "must exist"),
        ("seq(Sys.Date(), by = 'fortnight', length.out = 2)", '"3 months"'),
        ("seq(Sys.Date(), by = 'month')", "two of"),
        ("Sys.time() - Sys.time()", "system.time"),
        ("as.yearqtr('first')", "Give their `format`"),
        (Q + "q['spring']", "is no date"),
        ("year(2020)", "as.Date"),
        ("match.arg('x', c('mean', 'sd'))", 'one of "mean", "sd"'),
        ("structure(list(), class = 'mine')", "no classes of a script's own"),
    ],
)
def test_refused(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


def test_python_gets_an_array_in_its_shape(session):
    session.cell("a <- array(1:24, 2:4)")
    assert np.array_equal(session["a"], np.arange(1, 25).reshape((2, 3, 4), order="F"))
    assert session.value("a[2, 3, 4]") == 24


def test_today():
    before = date.today()
    words = value_of("c(format(Sys.Date()), format(as.Date(Sys.time()) + 0))").labels()
    assert set(words) <= {str(before), str(date.today())}


def test_fix_shows_its_value():
    assert "[1] 7" in printed("x <- 7; fix(x)")


def test_a_slot_is_a_part():
    assert value_of("u <- list(cval = 2); u@cval").floats == [2]


def test_a_workbook_with_another_spelling_of_sync(tmp_path):
    source = Path(__file__).parents[1] / "files/survey.xlsx"
    with zipfile.ZipFile(source) as book, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy:
        for name in book.namelist():
            setting = b'<sheetPr synchVertical="1"/><dimension'
            copy.writestr(name, book.read(name).replace(b"<dimension", setting))
    assert b"synch" in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert nbreg.read(tmp_path / "a.xlsx").equals(nbreg.read(source))


def test_session_info_names_the_release():
    assert f"nbreg {version('nbreg')}, on Python 3" in printed("sessionInfo()")


def test_a_saved_table_keeps_its_dimensions(session, tmp_path):
    session.names["file"] = str(tmp_path / "t.rds")
    session.cell("t3 <- with(mtcars, table(cyl, am, vs)); saveRDS(t3, file)")
    assert session.value("isTRUE(all.equal(readRDS(file), t3))") is True
    assert session.value("saveRDS(as.yearqtr(2000), file)\nformat(readRDS(file))") == "2000 Q1"
