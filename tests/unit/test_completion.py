"""What Tab offers in a cell that has not run. `‸` is the cursor, where it isn't at the end."""

import pytest
from IPython.core.completer import provisionalcompleter

from nbreg.r.base.help import argument_names, choices
from nbreg.r.session import ScriptSession
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.library import LIBRARY


def offered(session, script, first=""):
    before, _, after = f"%%lm {first}\n{script}".partition("‸")
    with provisionalcompleter():
        return [
            each.text for each in session.shell.Completer.completions(before + after, len(before))
        ]


@pytest.mark.parametrize(
    "making",
    [
        "d <- wage1",
        "d = subset(wage1, educ > 12, select = c(wage, exper))",
        "d <- wage1[sample(526, 10), c('educ', 'wage')]",
        "d <- wage1[, 1:3]; d$high <- d$educ > 12; d$wage <- NULL",
        "d <- head(mtcars)\nd[['ratio']] <- d$hp / d$wt\nd$heavy[d$wt > 3] <- 1",
        "keep <- c('mpg', 'wt')\nd <- na.omit(mtcars[keep])\nnames(d) <- c('miles', 'weight')",
        "d <- mtcars\nnames(d)[1] <- 'miles'",
        "x <- rnorm(9)\nd <- data.frame(x, y = x + rnorm(9),\n  stringsAsFactors = FALSE)",
        "d <- transform(cars, fast = speed > 10)",
        "d <- within(cars, { fast <- speed > 10 })",
        "d <- cbind(cars, z = runif(50))",
        "d <- merge(cars, data.frame(speed = 4:25, limit = 1))",
        "d <- aggregate(wage ~ female + married, wage1, median)",
        "d <- wage1 %>%\n  filter(educ > 8) %>% mutate(l = 1) %>% select(l, starts_with('ex'))",
        "d <- wage1 |> group_by(female) |> summarise(pay = mean(wage)) |> rename(f = female)",
        "d <- count(mtcars, cyl, am)",
        "for (i in 1:2) {\n d <- tibble(a = 1, b = i)\n}",
        "d <- list(a = 1, b = cars)",
        "d <- list(a = 1, b = cars)$b",
        "d <- lm(wage ~ educ, wage1)",
        "m <- lm(wage ~ educ, wage1)\nd <- summary(m)",
        "m <- wage ~ educ, data = wage1\nd <- summary(update(m, ~ . + exper))",
        "d <- summary(glm(married ~ educ, binomial, wage1))",
        "d <- summary(feols(wage ~ educ, wage1))",
        "d <- lm_robust(wage ~ educ, wage1)",
        "d <- tidy(lm(wage ~ educ, wage1), conf.int = TRUE)",
        "d <- glance(lm(wage ~ educ, wage1))",
        "d <- anova(lm(wage ~ educ, wage1))",
        "d <- bptest(lm(wage ~ educ, wage1))",
        "d <- predict(lm(wage ~ educ, wage1), se.fit = TRUE)",
        "d <- t.test(wage ~ female, data = wage1)",
        "d <- t.test(rnorm(10), mu = 1)",
        "d <- with(cars, shapiro.test(dist))",
        "d <- slice_sample(cars, n = 3)",
        "d <- cor.test(wage1$wage, wage1$educ)",
        "d <- chisq.test(wage1$female, wage1$married)",
    ],
)
def test_the_names_are_those_that_running_the_cell_gives(session, making):
    foreseen = [name.strip("`") for name in offered(session, f"{making}\nd$")]
    assert "d" not in session.names
    assert foreseen == list(session.value(f"{making}\nnames(d)"))


@pytest.mark.parametrize("fit", ["lm(wage ~ educ, wage1)", "glm(married ~ educ, binomial, wage1)"])
@pytest.mark.parametrize("call", ["summary(m)", "glance(m)", "broom::tidy(m)"])
def test_the_parts_of_a_call_on_an_earlier_fit(session, fit, call):
    session.cell(f"m <- {fit}")
    assert offered(session, f"x <- 1 + round({call}$") == list(session.value(f"names({call})"))


@pytest.mark.parametrize("reader", ["read.csv", "read_csv", "fread"])
@pytest.mark.parametrize("rows", [3, 100_000])
def test_the_columns_of_a_file(session, tmp_path, reader, rows):
    (tmp_path / "pay.csv").write_text("pay,hours worked\n" + "1,2\n" * rows)
    session.cell(f"setwd('{tmp_path.as_posix()}')")
    second = "hours.worked" if reader == "read.csv" else "`hours worked`"
    assert offered(session, f"d <- {reader}('pay.csv')\nlm(pay ~ ‸, data = d)") == ["pay", second]


def test_nothing_is_written_drawn_or_run(session, tmp_path, monkeypatch):
    session.cell(f"setwd('{tmp_path.as_posix()}'); f <- function(d) write.csv(d, 'f.csv')")
    session.cell("m <- lm(wage ~ educ, wage1, vcov = bootstrap(20))")
    names = dict(session.names)
    asked = []
    usual = ScriptSession.state
    monkeypatch.setattr(
        ScriptSession, "state", lambda self, kind: asked.append(kind) or usual(self, kind)
    )
    monkeypatch.setattr("numpy.random.default_rng", asked.append)
    calls = [f"{name}(cars, 3)" for name in LIBRARY.loaded().names() if name.isidentifier()]
    calls += [f"{name}(m)" for name in LIBRARY.names() if name.isidentifier()]
    calls += [
        "f(cars)",
        "write.csv(cars, 'a.csv')",
        "mutate(cars, z = f(cars), u = rnorm(50))",
        "aggregate(dist ~ speed, cars, FUN = 'rnorm')",
        "summarise_all(cars, rnorm)",
        "chisq.test(cars$speed, cars$dist, simulate.p.value = TRUE)",
        "subset(cars, { while (TRUE) 1 })",
        "data.frame(1:1e9)",
    ]
    for each in calls:
        offered(session, f"d <- {each}\nd$")
    assert Stream not in asked
    assert all(isinstance(kind, type) for kind in asked)
    assert not list(tmp_path.iterdir())
    assert session.names.keys() == names.keys()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('predict(m, type = "', ["response", "link"]),
        ('predict(m, int = "c', ["confidence"]),
        ("resid(m, 'pe", ["pearson"]),
        ('vcovHC(m, type = "HC4', ["HC4", "HC4m"]),
        ('sandwich::vcovCL(m, cluster = ~ f(a, b), type = "', ["HC1", "HC0"]),
        ('stargazer(m,\n  type = "t', ["text"]),
        ('Box.test(x, type = "Ljung-', ["Ljung-Box"]),
        ('boot.ci(b, type = c("norm", "pe', ["perc"]),
        ('plot(x, y, type = "', list("plbochsSn")),
        ('lines(x, y, "b', ["b"]),
        ('legend("bottoml', ["bottomleft"]),
        ('plot(m, kind = "coe', ["coefficients"]),
        ('hypothesis(m, "x", alternative = "l', ["less"]),
        ('coeftest(m, vcov = "i', ["iid"]),
        ('cars[["d', ["dist"]),
        ('cars[, "d', ["dist"]),
        ('cat("d', []),
    ],
)
def test_the_words_of_an_argument(session, script, expected):
    assert offered(session, script) == expected


def test_every_function_gives_its_arguments_and_their_words():
    library = LIBRARY.loaded()
    words = [
        word
        for name in library.names()
        for argument in argument_names(library, name)
        for word in choices(library, name, argument)
    ]
    assert len(words) > 400
    assert all(isinstance(word, str) for word in words)


@pytest.mark.parametrize(
    ("first", "script", "expected"),
    [
        ("", "lm(wage ~ ex‸, data = wage1)", ["exper", "expersq"]),
        ("", "lm(wage ~ educ + log(ex‸), wage1)", ["exper", "expersq"]),
        ("", "lm(w‸, data = mtcars)", ["wt"]),
        ("data = wage1", "m <- wage ~ educ +\n  ex", ["exper", "expersq"]),
        ("data = wage1", "lm(mpg ~ d‸, mtcars)", ["disp", "drat"]),
        ("", "lm(wage ~ educ, data = wage1)\nlm(mpg ~ d‸, data = mtcars)", ["disp", "drat"]),
        ("", "attach(cars)\nplot(dist ~ s", ["speed"]),
        (
            "data = wage1",
            "wage1$twice <- 2\nwage ~ t",
            ["tenure", "trcommpu", "trade", "tenursq", "twice"],
        ),
        ("data = wage1", "wage ~ pol", ["poly", "polygon"]),
    ],
)
def test_a_formula_gets_columns_and_functions_only_if_no_column_fits(
    session, first, script, expected
):
    assert offered(session, script, first) == expected


def test_outside_a_formula_columns_come_with_the_rest(session):
    assert offered(session, "cars %>% mutate(su = 1) %>%\n  select(su")[:2] == ["su", "sub"]
    assert {"exper", "exp"} <= set(offered(session, "lm(wage ~ educ)\nex", "data = wage1"))
    assert offered(session, "mine <- head(cars)\nlm(dist ~ speed, data = min")[0] == "mine"
    assert offered(session, "for (i in 1:9) {\n  d <- cars\n  d$") == ["speed", "dist"]
