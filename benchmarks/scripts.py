"""The same text in `%%lm` and in R, and a slider's move beside R's `replicate`."""

import itertools
import tempfile
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from samples import awkward, bundled
from timing import in_r, milliseconds, print_comparison, print_row, scaled

import nbreg

SAMPLE = """
x <- rnorm(n)
z <- rho * x + sqrt(1 - rho^2) * rnorm(n)
y <- 1 + 2 * x + z + rnorm(n)
short <- lm(y ~ x)
"""
SLIDERS = "rho <- slider(0.5, -0.9, 0.9)\nn <- slider(200, 20, 1000, step = 10)"
EXPERIMENT = f'{SLIDERS}{SAMPLE}long <- lm(y ~ x + z, vcov = "HC1")\ntruth(x = 2)'
ON_WAGE1 = {
    "500 times `lm` and `summary`, 100 rows": """
        b <- replicate(500, {
            x <- rnorm(100); y <- x + rnorm(100); coef(summary(lm(y ~ x)))[2, 2]
        })
    """,
    "500 bootstrap fits on `d[sample(n, replace = TRUE), ]`": """
        n <- nrow(d)
        b <- replicate(500, coef(lm(wage ~ educ + exper, d[sample(n, replace = TRUE), ]))["educ"])
    """,
    "500 times `summary(lm(..., data = d))$coefficients[2, 4]`": """
        s <- d; p <- numeric(500)
        for (i in 1:500) {
            s$y <- rnorm(nrow(s))
            p[i] <- summary(lm(y ~ educ + exper, data = s))$coefficients[2, 4]
        }
    """,
    "500 times `confint`": """
        x <- d$educ; covers <- numeric(500)
        for (i in 1:500) {
            y <- x + rnorm(526); ci <- confint(lm(y ~ x))[2, ]; covers[i] <- ci[1] < 1 & ci[2] > 1
        }
    """,
    "500 times `anova` of two fits": """
        x <- d$educ; z <- d$exper
        f <- replicate(500, { y <- x + rnorm(526); anova(lm(y ~ x), lm(y ~ x + z))$F[2] })
    """,
    "500 times `coeftest(m, vcovHC(m))`": """
        library(sandwich); suppressMessages(library(lmtest)); x <- d$educ
        p <- replicate(500, { y <- x * rnorm(526); m <- lm(y ~ x); coeftest(m, vcovHC(m))[2, 4] })
    """,
    "OLS by matrix algebra on wage1": """
        X <- cbind(1, d$educ, d$exper); b <- solve(t(X) %*% X) %*% t(X) %*% d$wage
    """,
}
LOOPS = {
    "`s <- s + i*2`, 200,000 turns": "s <- 0; for (i in 1:200000) s <- s + i*2",
    "`x[t] <- 0.8*x[t-1] + e[t]`, 50,000 turns": """
        e <- rnorm(50000); x <- numeric(50000); for (t in 2:50000) x[t] <- 0.8*x[t-1] + e[t]
    """,
    "`m[i] <- mean(rnorm(20))`, 10,000 turns": """
        m <- numeric(10000); for (i in 1:10000) m[i] <- mean(rnorm(20))
    """,
    "`mean(sample(x, size = 25))`, 10,000 turns": """
        x <- rnorm(10000); m <- replicate(10000, mean(sample(x, size = 25)))
    """,
    "draws and `coef(lm(y ~ x))[2]`, 2,000 turns": """
        b <- numeric(2000)
        for (i in 1:2000) {
            x <- rnorm(100); y <- 1 + 2*x + rnorm(100); b[i] <- coef(lm(y ~ x))[2]
        }
    """,
    "`replicate` of `t.test`, 2,000 turns": """
        p <- replicate(2000, t.test(rnorm(30), rnorm(30))$p.value)
    """,
    "`replicate` of `sd(runif(50))`, 10,000 turns": "s <- replicate(10000, sd(runif(50)))",
    "`sapply` of a function that gives a t statistic, 5,000 turns": """
        f <- function(n) { u <- rnorm(n, 5, 2); (mean(u) - 5)/(sd(u)/sqrt(n)) }
        r <- sapply(rep(20, 5000), f)
    """,
    "a recursive function, 21,891 calls": """
        f <- function(n) if (n < 2) n else f(n - 1) + f(n - 2); a <- f(20)
    """,
}
ON_MANY_ROWS = {
    "`lm` and `summary`, 200,000 rows": "s <- summary(lm(y ~ x0 + x1 + x5, d))",
    "a logit, the same": "m <- glm(yes ~ x0 + x1 + x5, binomial, d)",
    "`tapply`, `table`, `quantile` and `cor`, the same": """
        a <- tapply(d$y, d$text, mean); b <- table(d$text, d$half)
        q <- quantile(d$y); r <- cor(d$y, d$x5)
    """,
    "`subset`, `order` and `aggregate`, the same": """
        e <- subset(d, w > 1); e <- e[order(e$y), ]; a <- aggregate(y ~ year, e, mean)
    """,
    "`ave` and `apply`, the same": """
        a <- d$y - ave(d$y, d$firm); b <- apply(cbind(d$x0, d$x1), 1, max)
    """,
    "1,000,000 normal draws": "e <- rnorm(1e6)",
    "100,000 chi-squared draws": "e <- rchisq(1e5, 3)",
}


def compare_scripts(shell, scripts, data):
    shell.user_ns["d"] = data
    for work, script in scripts.items():
        with capture_output():
            ours = milliseconds(lambda _, script=script: shell.run_cell_magic("lm", "", script))
        print_comparison(work, ours, {"R": in_r(script, data)})


def compare_reading(shell, small):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.csv")
        awkward(265_000)[["y", "x0", "x1", "x5", "w", "firm", "year", "text"]].to_csv(
            file, index=False
        )
        script = f'e <- read.csv("{file.as_posix()}")'
        peers = {"R `read.csv`": in_r(script, small)}
        readers = {
            "read.csv": lambda _: shell.run_cell_magic("lm", "", script),
            "nbreg.read": lambda _: nbreg.read(file),
        }
        for name, reader in readers.items():
            work = f"reading a {file.stat().st_size / 1e6:.0f} MB CSV with `{name}`"
            print_comparison(work, milliseconds(reader), peers)


def main():
    print_row("Work", "nbreg, ms", "Peer", "Ratio", "", header=True)
    shell = InteractiveShell.instance()
    nbreg.load_ipython_extension(shell)
    wage1 = bundled("wage1")[["wage", "educ", "exper"]]
    compare_scripts(shell, LOOPS | ON_WAGE1, wage1)
    compare_scripts(shell, ON_MANY_ROWS, awkward(200_000))
    compare_reading(shell, wage1)

    reps = scaled(2000)
    trial = nbreg.experiment(EXPERIMENT, reps=reps)
    positions = (step / 1000 for step in itertools.count(-800))
    ours = milliseconds(lambda _: setattr(trial, "rho", next(positions)))
    both = "c(coef(summary(short))[2, 1:2], coef(summary(lm(y ~ x + z)))[2, 1:2])"
    peer = in_r(f"rho <- 0.5; n <- 200; replicate({reps}, {{{SAMPLE}{both}}})", wage1)
    work = "a slider's move: 2,000 samples, two models and the view"
    print_comparison(work, ours, {"R `replicate`": peer})
