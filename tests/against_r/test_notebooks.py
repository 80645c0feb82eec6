"""Random notebooks give R's values, through Tab, `rm`, sorting, grouping and Python's edits."""

import random

import numpy as np
import pytest
from answers import R, numbers
from IPython.core.completer import provisionalcompleter

from nbreg import NbregError

SETUP = """
a <- data.frame(x = c(1, 3, 2, 5, 4, 7, 9, 6), y = c(2, 1, 5, 3, 8, 6, 4, 9))
a$g <- factor(c("u", "v", "w", "u", "v", "w", "u", "v"))
b <- data.frame(x = c(5, 2, 8, 3, 4, 1, 7, 9), y = c(3, 2, 7, 1, 9, 6, 5, 4), g = rev(a$g))
s <- ts(c(3, 5, 4, 9, 7), start = 1960); M <- matrix(1:4, 2); v <- c(p = 1, q = 2); k <- 2
f <- function(z) z^k; m <- lm(y ~ x, a)
"""
# In each, D and E are two different frames.
CELLS = [
    "D <- D[order(D$y), ]",
    "D <- D[order(-D$x), ]",
    "D <- arrange(D, g, y)",
    "D <- as.data.frame(mutate(group_by(D, g), y = y + x - mean(x)))",
    "D <- group_by(D, g)",
    "D <- as.data.frame(ungroup(D))",
    "D$y <- D$y + E$x",
    "D$x <- sort(E$y) + D$x",
    "D$y <- D$y + resid(m)",
    "D$y <- D$y + unname(fitted(m))",
    "D$g <- relevel(D$g, 'v')",
    "m <- lm(y ~ x, D)",
    "m <- lm(y ~ E$x + g, D)",
    "m <- lm(y ~ f(x), D)",
    "k <- k + 1",
    "for (i in 1:2) M[i, 1] <- M[i, 1] + v[i]",
    "w <- v; v['p'] <- v['p'] * 2",
    "s <- s + time(s) / 1000",
    "w <- 1; rm(w)",
    "w <- M; rm(list = setdiff(ls(), c('a', 'b', 's', 'M', 'v', 'k', 'f', 'm', 'seen')))",
]
# Python's line, and the same in R.
EDITS = [
    ("D['y'] = D['y'] * 2", "D$y <- D$y * 2"),
    ("D.iloc[0, 0] += 10", "D[1, 1] <- D[1, 1] + 10"),
    ("D = D.sort_values('x', kind='stable')", "D <- D[order(D$x), ]"),
    (
        "D['g'] = D['g'].cat.reorder_categories(['w', 'u', 'v'])",
        "D$g <- factor(D$g, c('w', 'u', 'v'))",
    ),
    ("M[0, 1] += 1", "M[1, 2] <- M[1, 2] + 1L"),
    ("v['q'] += 1", "v['q'] <- v['q'] + 1"),
    ("k = 3", "k <- 3"),
]
LOOK = (
    "c(coef(m), coef(lm(y ~ x + g, a)), cor(a$y, b$y), summarise(b, t = sum(y))$t, s - lag(s, -1),"
    " M %*% v, f(2), 'w' %in% ls())"
).replace("lag", "stats::lag")


def notebook(seed):
    draw = random.Random(seed)
    steps = []
    for _ in range(8):
        names = dict(zip("DE", draw.sample("ab", 2), strict=True))
        python, r = draw.choice(EDITS) if draw.random() < 0.3 else ("", draw.choice(CELLS))
        steps.append([line.translate(str.maketrans(names)) for line in (python, r)])
    return steps


@pytest.mark.parametrize("seed", range(40))
def test_a_notebook_gives_rs_values_or_a_refusal(session, seed):
    steps = notebook(seed)
    looks = "; ".join(f"{r}; seen <- c(seen, list(unname({LOOK})))" for _, r in steps)
    answers = R(f"library(dplyr); seen <- list(); {SETUP}{looks}; seen")
    session.cell(SETUP)
    for (python, r), answer in zip(steps, answers, strict=True):
        try:
            session.shell.ex(python) if python else session.cell(r)
        except NbregError as error:
            assert "resid(m)" in r and "another order" in error.message
            return
        with provisionalcompleter():
            list(session.shell.Completer.completions("%%lm\nsumm", 9))
        found = session.value(f"unname({LOOK})")
        np.testing.assert_allclose(found, numbers(answer), rtol=1e-7, atol=1e-9, err_msg=r)
