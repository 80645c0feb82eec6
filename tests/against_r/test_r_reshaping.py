"""tidyr, purrr, janitor and skimr, and the generators of older versions of R."""

import pytest
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError

PACKAGES = ("dplyr", "tidyr", "purrr", "janitor", "skimr", "mvtnorm")
WIDE = (
    'w <- data.frame(id = c("a", "b", "c"), x_1 = c(1, NA, 3), x_2 = c(4, NA, 6), y_1 = 7:9,'
    ' f = factor(c("u", "v", "u")), row.names = c("p", "q", "r")); '
)
LONG = (
    'l <- tibble(id = c(2, 2, 1, 1, 3), k = c("b", "a", "a", NA, "b"), t = c(1, 1, 1, 2, 2),'
    " v = c(1.5, NA, 3, 4, 5), u = letters[1:5]); "
)
SETS = (
    'a <- tribble(~x, ~"y", 1, "p", 2, "q", 1, "p", NA, "r");'
    ' b <- tibble(y = c("r", "s"), x = c(NA, 1)); '
)
MIXED = (
    's <- data.frame(a = c(1.5, NA, 3, 10, 2), b = c("x", "yy", NA, "", " "), one = 4,'
    ' f = factor(c("u", "vlong", "u", NA, "w")), l = c(TRUE, FALSE, TRUE, NA, TRUE)); '
)
NAMES = (
    'c("First Name", "% done", "#x", "camelCaseID", "HTMLParser", "a.b", "2019", "x1Y", "Größe",'
    ' "a b", "a_b_2", "it\'s", "", "BLM (x)", "GDP2010", "NAs", "a1b", "Q1Total", "CO2e", "km²",'
    ' "X2ABC", "_lead", "A&B", "cost ($)", "é É", "v2Beta3", "PM2.5", "ID", "2nd Place", "aB")'
)


@pytest.mark.parametrize(
    "code",
    [
        WIDE + "pivot_longer(w, 2:4)",
        WIDE + 'pivot_longer(w, -c(id, f), names_to = "k", values_to = "v", values_drop_na = TRUE)',
        WIDE + 'pivot_longer(w, starts_with("x"), names_prefix = "x_")',
        WIDE + 'pivot_longer(w, x_1:y_1, names_to = c("a", "b"), names_sep = "_")',
        WIDE + 'pivot_longer(w, x_1:y_1, names_to = c(".value", "t"), names_pattern = "(.)_(.)")',
        WIDE + "pivot_longer(w, c(id, f))",
        WIDE + "pivot_longer(w[2:4], everything())",
        WIDE + "w |> group_by(f) |> pivot_longer(2:4) |> summarise(n = n())",
        WIDE + "w |> pivot_longer(2:4) |> pivot_wider()",
        LONG + "pivot_wider(l, id_cols = id, names_from = k, values_from = v)",
        LONG + "pivot_wider(l, names_from = k, values_from = v, values_fill = 0)",
        LONG + "pivot_wider(l, id_cols = id, names_from = k, values_from = v, names_sort = TRUE)",
        LONG + 'pivot_wider(l, names_from = c(k, t), values_from = c(v, u), names_prefix = "z")',
        LONG + "pivot_wider(l, id_cols = id, names_from = t, values_from = v, values_fn = sum)",
        LONG + "pivot_wider(l[4:5], names_from = u, values_from = v)",
        WIDE + 'gather(w, paste0("x_", 1:2), key = "k", value = "v")',
        WIDE + "gather(w, k, v, -id, -f, na.rm = TRUE)",
        LONG + "spread(l[-4, 1:4], k, v)",
        LONG + "spread(l[c(1, 4, 5)], u, v, fill = 0)",
        'forcats::fct_recode(factor(c(3, 1, 2, NA)), low = "1", top = "3", low = "2")',
        'forcats::fct_relevel(c("a", "b", "c", "d"), "d", "c")',
        'forcats::fct_relevel(factor(1:4), "1", after = 2)',
        SETS + "a",
        SETS + "union(a, b)",
        SETS + "intersect(a, b)",
        SETS + "setdiff(a, b)",
        SETS + "bind_cols(a, a[2], z = 1, 4:1)",
        SETS + "bind_cols(list(b, tibble(w = 1:2)))",
        SETS + 'bind_rows(one = a, two = b, .id = "from")',
        SETS + 'bind_rows(list(a, NULL, b), .id = "from")',
        "bind_rows(c(a = 1, b = 2), list(a = 3, c = 4))",
        "rownames(bind_cols(data.frame(z = 1:2), datasets::mtcars[1:2, 1:2]))",
        'dplyr::recode(c("a", "b", NA, "c"), a = "A", c = "C")',
        'dplyr::recode(c("a", "b", NA), a = 1, .default = 0, .missing = -1)',
        'dplyr::recode(c(1, 2, 2.5, NA), `1` = "one", `2.5` = "more")',
        "dplyr::recode(c(3, 1, 2), 10, 20)",
        'dplyr::recode(factor(c("b", "a", "c", NA)), a = "z", c = "z")',
        'dplyr::recode(factor(c("b", "a", "c")), a = 1, b = 0)',
        "purrr::map(c(a = 1, b = 2), ~ .x^2)",
        "map_dbl(mtcars, mean, trim = 0.1)",
        "map_int(list(1:3, 4), length)",
        'map_chr(list(list(k = "u"), list(k = "v")), "k")',
        "map_lgl(1:3, \\(x) x > 1)",
        'split(mtcars, mtcars$cyl) |> purrr::map(~ lm(mpg ~ wt, .)) |> map_dfr(coef, .id = "cyl")',
        "map_dfr(1:3, function(i) tibble(i, sq = i^2))",
        "map_df(mtcars[1:3], mean)",
        "map2_dbl(1:3, 2, ~ .x * .y)",
        "pmap_dbl(list(b = 1:2, a = 3:4), function(a, b) a / b)",
        "pmap_dbl(list(1:2, 3:4, 5:6), ~ ..1 + ..2 * ..3)",
        "list_rbind(purrr::map(1:2, ~ data.frame(x = .x)))",
        f"make_clean_names({NAMES})",
        "names(clean_names(iris))",
        MIXED + "skim(s)",
        "skim(mtcars)",
        "skim(group_by(mtcars, cyl), mpg, wt)",
        'RNGversion("3.5.0"); set.seed(1); x <- c(sample(9), sample(50, 5, TRUE), rnorm(1));'
        ' RNGversion("4.0.0"); c(x, sample(5))',
        'set.seed(2, sample.kind = "Rounding"); x <- sample(1e5, 4); k <- RNGkind();'
        ' RNGkind(sample.kind = "default"); list(x = x, k = k, y = sample(5))',
        "set.seed(1); MASS::mvrnorm(9, 1:2, cbind(c(2, 1), c(1, 3)), empirical = TRUE)",
        "set.seed(2); MASS::mvrnorm(50, 1:3, unname(cor(mtcars[1:3])), empirical = TRUE)",
        "crossing(a = c(2, 1, 2), tibble(u = c('y', 'x'), v = 1:2))",
        "expand_grid(a = c(2, 1, 2), b = factor(1:2))",
        "set.seed(1); rmvnorm(4, c(a = 50, b = 100), sigma = cbind(c(10, 2.5), c(2.5, 7)))",
        "set.seed(1); rbind(rmvnorm(1, sigma = cor(mtcars[1:3])), rmvnorm(2, 1:3))",
    ],
)
def test_values(code):
    assert_as_in_r(code, PACKAGES)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (WIDE + "pivot_longer(w, 1:2)", "text in one place and numbers in another"),
        (WIDE + 'pivot_longer(w, 2:3, names_to = "id")', "Two columns would be called `id`"),
        (WIDE + "pivot_longer(w, 2:3, names_transform = as.integer)", "no argument"),
        (LONG + "pivot_wider(l, id_cols = id, names_from = t, values_from = v)", "`id` and `t`"),
        (WIDE + 'pivot_longer(w, 2:3, names_prefix = "(")', "pattern is faulty"),
        ("bind_cols(a = 1:2, b = 1:4)", "different numbers of rows"),
        ("tribble(~a, ~b, 1, 2, 3)", "whole rows"),
        ("recode(1:3, \"1:2 = 'low'\")", "dplyr's `recode`"),
        ("map_dbl(1:2, seq_len)", "call 2 gave numeric of length 2"),
        ("map_int(1:2, ~ .x / 2)", "call 1"),
        ("rmvnorm(2, 1:2, cbind(1:2, 3:4))", "symmetric"),
        ('RNGversion("1.2.0")', "R 1.7 and later"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


def test_skim_shows_a_table_for_each_type():
    shown = printed("skim(iris)")
    assert "Variable type: factor" in shown
    assert "set: 50, ver: 50, vir: 50" in shown
    assert "Sepal.Length 0 1 5.84 0.83 4.3 5.1 5.80 6.4 7.9 ▆▇▇▅▂" in " ".join(shown.split())
