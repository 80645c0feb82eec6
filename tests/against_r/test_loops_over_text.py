"""The quick ways through a loop's text, subscripts and fits give what R gives."""

import pytest
from r_values import assert_as_in_r

WORDS = "set.seed(2); w <- sample(c('car', 'goat', 'ox', ''), 12, TRUE); "


@pytest.mark.parametrize(
    "code",
    [
        "list(w == 'goat', w != 'none', c(w, NA) == 'car', w == NA_character_, w[0] == 'a')",
        "as.character(c(1, 2.5)) == '2.5'",
        "c(a = 'x', b = 'y') == 'x'",
        "factor(c(w, 'cow', rep('car', 3), rep('hen', 0)))",
        "c(w[0], NA_character_, 'a')",
        "for (i in seq_along(w)) w[i] <- if (i %% 2) 'odd' else w[i - 1]; factor(w)",
        "w[c(1, 1, 5)] <- c('a', 'b', NA); factor(w)",
        "v <- w; v[w == 'goat'] <- 'cow'; list(factor(v), factor(w))",
        "M <- matrix(w, 3); M[2, ] <- 'row'; M[1, 4] <- 'one'; M",
        "list(factor(w[-1]), factor(w[12]), factor(sample(w, 2)), factor(w)[3])",
        "x <- c(a = 1, b = 2, c = 4); list(x[-1], x[-3], x[-4], x[-1.5], x[-0.5], x[1][-1])",
        "list(rep(TRUE, 2), rep(2L, 2), rep(NA, 2), rep(as.Date('2020-01-31'), 2))",
        "x <- 1:5; y <- 1:5; for (i in 1:5) x[i] <- 0L; list(x, y, 1:5)",
        "f <- function(M) { for (i in 1:2) M[i, 1] <- M[i, 2]; M }; A <- diag(2); cbind(f(A), A)",
        "list(seq(), seq(NULL))",
    ],
)
def test_text_and_subscripts(code):
    assert_as_in_r(WORDS + code)


@pytest.mark.parametrize(
    "model",
    [
        "y ~ X[, 1] + X[,2]",
        "y[i] ~ X[i, 2]",
        "y ~ X[, j] + 0",
        "y ~ L[[1]] + g[all]",
        "y ~ N[, 1] + X[, 1]",
        "y ~ X[, both]",
    ],
)
def test_a_model_of_subscripted_variables(model):
    assert_as_in_r(
        "set.seed(1); X <- matrix(rnorm(40), 20); y <- rnorm(20); i <- sample(20, 15, TRUE);"
        " j <- 2; L <- list(runif(20)); g <- gl(2, 10); all <- 1:20; both <- 1:2;"
        f" N <- X^2; N[3] <- NA; m <- lm({model});"
        " cbind(b = coef(m), coef(summary(m)), n = nobs(m))"
    )
