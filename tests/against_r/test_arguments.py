"""Arguments that change a value are honoured, as R has them, or refused by name."""

import pytest
from r_values import assert_as_in_r, printed, session, value_of

from nbreg import NbregError
from nbreg.r.graphics.device import Sheet

PACKAGES = ("dplyr",)
SMALL = "s <- d[1:24, c('y', 'xm', 'count', 'g', 'flag')]; "
MEANS = " |> summarise(m = mean(y))"


@pytest.mark.parametrize(
    "code",
    [
        "slice(s, 2, .by = g)",
        "slice(s, -1, .by = c(flag, g), .preserve = FALSE)",
        "slice_max(s, y, by = g)",
        "slice_tail(s, n = 2, by = g)",
        "filter(group_by(s, g), y > mean(y), .preserve = TRUE)",
        "tally(s, count)",
        *(
            f"mutate(s, z = y * 2, xm = 0, .keep = '{keep}'{more})"
            for keep in ("all", "used", "unused", "none")
            for more in ("", ", .by = g", ", .before = count", ", .after = y")
        ),
        "mutate(s, by = 1, keep = 2, .by = NULL)",
        "bind_rows(group_by(s, g), s)" + MEANS,
        "bind_rows(s, group_by(s, g))" + MEANS,
        "setNames(group_by(s, g), c('y', 'b', 'c', 'h', 'g'))" + MEANS,
        "k <- group_by(s, g); colnames(k)[4] <- 'h'; k" + MEANS,
        "names(data.frame(`a b` = 1, a.b = 2, `if` = 3, `1` = 2, x = 1, x = 2))",
        "names(data.frame(`a b` = 1, check.names = FALSE))",
        "names(as.data.frame(list(`a b` = 1)))",
        "cbind(data.frame(a = 'x'), b = 'y', stringsAsFactors = TRUE)",
        "data.frame(data.frame(a = 'x'), b = 'y', stringsAsFactors = TRUE)",
        "rbind(data.frame(), list(a = 'x'), stringsAsFactors = TRUE)",
        "rownames(rbind(a = s[1:2, ], b = s[1, ], make.row.names = FALSE))",
        "v <- 1:2; cbind(v, w = v, deparse.level = 0)[, 'w']",
        "as.data.frame(table(c(5, 7, 7)), stringsAsFactors = FALSE)",
        "factor(1:4)[2:3, drop = TRUE]",
        "class(s[1, , drop = TRUE])",
        "subset(s['y'], y > 1, drop = TRUE)",
        r"gsub('(\\w)(\\w*)', '\\U\\1\\L\\2', 'hello wORLD', perl = TRUE)",
        r"gsub('(a)', '\\U\\1', 'banana')",
        r"gsub('\\<c', '-', 'abc cd')",
        "sub('a|ab', '', 'abc', perl = TRUE)",
        "strsplit('aBcD', '(?=[A-Z])', perl = TRUE)[[1]]",
        "strsplit('a-b', '(-)')[[1]]",
        "grepl('.', 'a', FALSE, FALSE, TRUE)",
        "c(formatC(pi, 3), formatC(pi), formatC(pi, format = 'f'))",
        "NeweyWest(lm(y ~ count, d), lag = 2.7)",
        "NeweyWest(lm(y ~ count, d), lag = 0.4, prewhite = FALSE, adjust = TRUE)",
        "c(tail(1:9, 2.3), tail(1:9, -2.3), head(1:9, -2.3), head(1:9, 2.7))",
        "as.numeric(time(stats::lag(ts(1:3), 2.7)))",
        "as.numeric(diff(ts((1:9)^2), 2.7))",
        "zapsmall(c(1.23456, 1e-9), 2.7)",
        "density(s$y, n = 5.3)$x",
        "sapply(1:3, function(a, x, fun) a * x + fun, x = 2, fun = 1)",
        "mapply(function(a, simplify) a * simplify, 1:2, simplify = 2:3)",
        "outer(1:2, 1:2, function(a, b, x) a * b * x, x = 3)",
        "class(apply(diag(2), MAR = 1, sum, simplify = FALSE))",
        "c(list(1, 2), 3, recursive = TRUE)",
        "integrate(dnorm, low = 0, upp = 1, rel.tol = 1e-9)$value",
        "as.numeric(pacf(s$y, 3, FALSE)$acf)",
        "as.numeric(poly(1:9, deg = 2))",
        "before <- options(digits = 3); options(before); format(pi)",
        "all.equal(c(a = 1, b = 2), c(b = 1, a = 2))",
        "all.equal(c(a = 1), 1)",
        "all.equal(c(a = 1), c(b = 1), check.names = FALSE)",
    ],
)
def test_honoured(code):
    assert_as_in_r(SMALL + code, PACKAGES)


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("slice(s, 1, by = g)", "`by`"),
        ("filter(group_by(s, g), g == 'a', .preserve = TRUE)", "`.preserve"),
        ("mutate(s, across(y, abs), .keep = 'used')", "`.keep"),
        ("count(s, g, .drop = FALSE)", "`.drop`"),
        ("tibble(a = 1, .rows = 3)", "`.rows`"),
        ("data.table(a = 2:1, key = 'a')", "`key`"),
        ("merge(zoo(1:2), zoo(1:3), all = FALSE)", "`all`"),
        ("aggregate(y ~ g, s, mean, drop = FALSE)", "`drop`"),
        ("hist(s$y, fuzz = 0.1, plot = FALSE)", "`fuzz`"),
        ("barplot(1:2, offset = 5)", "`offset`"),
        ("print(lm(y ~ count, s), vcov = 'hetero')", "`vcov`"),
        ("paste('a', 'b', se = '-')", "`se`"),
        ("dbeta(0.3, 2, 3, 1)", "`ncp`"),
        ("Box.test(s$y, 5, fitdf = 1.5)", "`fitdf` must be a whole"),
        ("adf.test(s$y, k = 1.5)", "`k` must be a whole"),
        ("sub('a|ab', '', 'abc')", "`perl = TRUE`"),
        ("geom_density(stat = 'identity')", "`stat"),
        ("print(ggplot(s, aes(count, y)) + geom_smooth(formula = y ~ log(x)))", "`formula`"),
    ],
)
def test_refused(code, named):
    with pytest.raises(NbregError) as caught:
        value_of(SMALL + code)
    assert named in caught.value.message


def test_a_spelling_that_r_drops_is_noted():
    assert "R gives no meaning to `conf_level`" in printed("t.test(d$y, conf_level = 0.9)")
    assert "R gives" not in printed(
        "t.test(d$y, conf = 0.9); coeftest(lm(y ~ g, d), vcov = vcovHC)"
    )


def scene_of(code):
    (sheet,) = (each.thing for each in session().run(SMALL + code) if isinstance(each.thing, Sheet))
    return sheet.scenes[0]


@pytest.mark.parametrize(
    ("scale", "words"),
    [
        ("scale_x_discrete(labels = held)", ["no", "yes"]),
        ("scale_x_discrete(labels = rev(held))", ["yes", "no"]),
        ("scale_x_discrete(breaks = c(TRUE, FALSE), labels = held)", ["yes", "no"]),
        ("scale_x_discrete(labels = tolower)", ["false", "true"]),
    ],
)
def test_labels_of_levels(scale, words):
    scene = scene_of(f"held <- c('no', 'yes'); ggplot(s, aes(y > mean(y))) + geom_bar() + {scale}")
    assert [word for _, word in scene.x.ticks] == words


def test_a_function_labels_the_breaks():
    scale = "scale_y_continuous(labels = function(v) v * 100)"
    ticks = scene_of(f"ggplot(s, aes(count, y)) + geom_point() + {scale}").y.ticks
    assert len(ticks) > 1
    assert [float(word) for _, word in ticks] == pytest.approx([100 * at for at, _ in ticks])


def test_jitter_keeps_to_its_height():
    layer = "geom_point(position = position_jitter(width = 0.1, height = 0))"
    (points,) = scene_of(f"ggplot(s, aes(count, y)) + {layer}").marks
    assert points.y.tolist() == value_of(SMALL + "s$y").floats.tolist()
    assert 0 < abs(points.x - value_of(SMALL + "s$count").floats).max() <= 0.1
