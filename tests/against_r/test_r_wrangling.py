"""dplyr's verbs and data.table's subscripts, held to the packages' own answers."""

import random

import pytest
from answers import d
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError
from nbreg.r.session import ScriptSession

PACKAGES = ("data.table", "tidyr", "dplyr")
SMALL = "d[1:24, c('y', 'xm', 'count', 'g', 'gm', 'flag')]"
STEPS = [
    "filter(xm > 0)",
    "filter(y > mean(y), count != 2)",
    "filter(gm %in% c('a', 'd') | flag)",
    "mutate(y = y - mean(y), s = cumsum(y))",
    "mutate(count = if_else(xm > 0, count, 0L))",
    "mutate(xm = lag(y), k = n(), r = row_number())",
    "mutate(xm = coalesce(xm, lead(y, default = 0)))",
    "mutate(gm = case_when(xm > 1 ~ 'high', count < 3 ~ g, TRUE ~ 'rest'))",
    "mutate(across(c(y, xm), ~ .x / 2))",
    "mutate(count = ntile(xm, 3) + min_rank(count))",
    "arrange(desc(count), xm)",
    "arrange(g, desc(gm))",
    "group_by(g)",
    "group_by(gm, flag)",
    "ungroup()",
    "slice(2:5)",
    "slice(-1)",
    "slice_max(count, n = 2)",
    "slice_tail(n = 3)",
    "distinct(count, g, .keep_all = TRUE)",
    "drop_na(xm)",
]
ENDINGS = [
    "select(y:count, group = g)",
    "select(-flag, -starts_with('x'))",
    "summarise(m = mean(y), k = n(), twice = 2 * m, s = sd(xm, na.rm = TRUE))",
    "summarise(across(c(y, count), list(mean = mean, var = var))) %>% summarise(k = n())",
    "count(gm, sort = TRUE)",
    "transmute(z = y * count)",
    "pull(y)",
]


@pytest.mark.parametrize("seed", range(120))
def test_random_pipelines(seed):
    choose = random.Random(seed)
    steps = [choose.choice(STEPS) for _ in range(3)]
    assert_as_in_r(" %>% ".join([SMALL, *steps, choose.choice(ENDINGS)]), PACKAGES)


OTHER = "data.frame(g = c('south', 'East', 'East', 'west'), y = 1:4)"


@pytest.mark.parametrize(
    "code",
    [
        *(
            f"{kind}_join({SMALL}[1:8, ], {OTHER}, by = 'g')"
            for kind in ("left", "right", "inner", "full", "semi", "anti")
        ),
        f"left_join({SMALL}, {OTHER}, by = c(count = 'y'))",
        f"bind_rows({SMALL}[1:2, ], {OTHER})",
        f"{SMALL} %>% summarise(m = mean(y), by = n(), .by = g)",
        f"{SMALL} %>% group_by(high = y > 18, g) %>% summarise(k = n(), .groups = 'drop')",
        f"{SMALL} %>% group_by(g) %>% reframe(q = unname(quantile(y, c(0.1, 0.9))))",
        f"{SMALL} %>% filter(y > 99) %>% group_by(g) %>% summarise(m = mean(y))",
        f"{SMALL} %>% rename(wage = y) %>% select(where(is.numeric), everything())",
        f"v <- c('g', 'y'); {SMALL} %>% select(all_of(v), 3, !c(flag, xm))",
        f"{SMALL} %>% mutate(y = NULL, e = between(count, 2, 4), f = na_if(count, 3))",
        f"{SMALL} %>% group_by(g) %>% summarise(a = first(y), b = last(gm), k = n_distinct(gm))",
        f"{SMALL} %>% count(g, wt = count, name = 'total')",
        f"set.seed(1); {SMALL} %>% group_by(g) %>% slice_sample(n = 2)",
        f"set.seed(1); sample_n({SMALL}, 3)",
        "d %>% group_by(g) %>% summarise(b = unname(coef(lm(y ~ xm))[2]), r = cor(x, y))",
        f"{SMALL} %>% relocate(g, y, .after = count) %>% relocate(flag)",
        "tibble(a = 1:3, b = a^2, c = 'x')[, 'b']",
    ],
)
def test_dplyr(code):
    assert_as_in_r(code, PACKAGES)


@pytest.mark.parametrize(
    "code",
    [
        "t[, y]",
        "t[, .(y, twice = 2 * y, log(y))]",
        "t[, list(y, g)]",
        "t[xm > 0]",
        "t[2:3]",
        "t[-1, 1:2]",
        "t[.N]",
        "t[1:2, xm:g]",
        "t[1:2, -(xm:g)]",
        "t[order(-y)][1:3, c('y', 'g')]",
        "t[, !c('y', 'g')]",
        "v <- c('g', 'y'); t[, ..v]",
        "v <- 'g'; t[, v, with = FALSE]",
        "t[flag == TRUE, mean(y)]",
        "t[, .N, by = gm]",
        "t[, .(m = mean(y), .N), by = .(g, high = count > 2)]",
        "t[xm > 0, sum(y), keyby = gm]",
        "t[, .(m = max(y)), by = c('g', 'flag')]",
        "t[, .N, by = count > 2]",
        "t[, lapply(.SD, mean), by = g, .SDcols = c('y', 'count')]",
        "t[count > 0, .(b = unname(coef(lm(y ~ count))[2])), by = flag]",
        "t[, head(.SD, 1), g]",
        "t[, z := y^2]; t",
        "t[xm > 0, z := y][count > 2, y := 0]; t",
        "t[, z := y - mean(y), by = g][, l := shift(y), by = g]; t",
        "t[, `:=`(a = 1, b = y + 1)]; t",
        "t[, c('a', 'b') := .(g, count)][, c('y', 'xm') := NULL]; t",
        "f <- function(table) table[, z := 1]; f(t); t",
        "setorder(t, xm, -y); setnames(t, 'y', 'wage'); t",
        "head(subset(t, count > 2), 3)",
        "t$z <- 2; t[1:2, z]",
    ],
)
def test_data_table(code):
    assert_as_in_r(f"t <- as.data.table({SMALL}); {code}", PACKAGES)


def test_groups_and_tables_last_into_the_next_cell():
    notebook = {"d": d}
    session = ScriptSession(notebook)
    session.run("grouped <- group_by(d, h); t <- as.data.table(d)")
    session.workspace.commit(notebook)
    notebook["grouped"]["one"] = 1  # an edit in Python keeps the groups
    assert session.value("summarise(grouped, k = sum(one))")["k"].tolist() == [58, 62]
    assert session.run("t[, z := 1]") == []
    session.workspace.commit(notebook)
    assert notebook["t"]["z"].sum() == 120
    assert d["z"].sum() != 120


def test_glimpse():
    assert '$ g <chr> "East", "north"' in printed("glimpse(d[1:2, c('y', 'g')])")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("filter(d, h = 'yes')", "use `==`"),
        ("filter(d, count)", "TRUE or FALSE"),
        ("select(d, regon)", "Did you mean `region`"),
        ("group_by(d, regon)", "Did you mean `region`"),
        ("mutate(d, a = 1:2)", "one for each row"),
        ("transmute(d, a = 1, .keep = 'none')", "no argument `.keep`"),
        ("mutate(d, a = if_else(flag, 'a', 0))", "mix text with numbers"),
        ("n()", "inside a verb"),
        ("dcast(d)", "pivot_wider"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
