"""Base R in a script prints what R prints."""

import pytest
from answers import R

from nbreg.language.parser import parse_script
from nbreg.r.session import ScriptSession

SETUP = """
A <- matrix(c(2, 1, 0, 1, 3, 1, 0, 1, 4), 3, dimnames = list(c("r", "s", "t"), c("a", "b", "c")))
d <- data.frame(x = 1:4, g = c("a", "b", "a", NA), y = c(1.5, 2, NA, 4))
v <- c(b = 3, a = 1, c = 2, d = 1)
"""
# Each paragraph is a script.
SCRIPTS = r"""
1:3 / 0; 0 / 0; sqrt(-1); c(1e-10, 1); 1e5; 100000L; 123456.789; 1e15; c(0.00001234, 123)
-5 %/% 2; -5 %% 3; 2^-1; -2^2; 1:30 / 7; c("a", NA, "bbb"); c(TRUE, NA); character(0); NULL
c(1, "a", TRUE); c(a = c(1, 2), b = c(x = 1), 3); 1:6 * 1:2; TRUE + TRUE; is.nan(c(NA, 0 / 0))

f <- factor(c("u", "v", "w", "u")); f; f[2]; as.integer(f[2]); levels(f)[2] <- "z"; c(f, f)
factor(c(3, 1, NA)); factor(1:3, labels = c("a", "b", "c"), ordered = TRUE); cut(1:5, 2)
factor(1:100); levels(as.factor(f[1])); reorder(f, c(3, 2, 1, 3))[1:2] == "u"

A; solve(A); t(A) %*% A; det(A); chol(A); eigen(A)$values; eigen(A)$vectors; diag(A); diag(2)
A["r", ]; A[, 2, drop = FALSE]; A[1, 1]; A[2]; length(A); upper.tri(A); chol2inv(chol(A)); svd(A)$d
rowsum(A, c("b", "a", "b")); rowsum(d[-2], c(2, 1, 2, 2), na.rm = TRUE)
qr(cbind(A, A[, 1] + A[, 2], 0)[, -3])$rank; qr.solve(cbind(1, k = 1:4), v); combn(4, 2)
tabulate(c(1, 2, 2, 5)); prettyNum(c(1234567, 0.5), big.mark = ","); rowMeans(d[1:2, -2])
integrate(dnorm, -1.96, 1.96, sd = 2)$value; integrate(function(z) z^2 * dnorm(z), 0, Inf)$value
cov2cor(A); sweep(A, 2, 1:3); kronecker(diag(2), matrix(1:4, 2)); backsolve(chol(A), 1:3)

x <- 1:3; y <- c(2.5, 3, 4); cbind(x, y); rbind(x, y); cbind(1, x); cbind(a = x, "k"); cbind(A, A)
x %*% y; x %o% y; tcrossprod(x); matrix(c("a", "bb", NA, "c"), 2); matrix(1:40, 2) * 1000.5
tail(matrix(1:40, 20), 2); which(A > 2, arr.ind = TRUE); apply(A, c(1, 2), function(e) e + 1)

l <- list(a = 1, b = "x", c = list(d = 1:3, 5)); l; l$c$d; l[1]; l$e <- 4; l$a <- NULL; names(l)
list(); list(1, NULL); l[["f"]] <- 1:2; l$f[2] <- 9L; unlist(l[c("e", "f")]); vector("list", 1)

d; d[2, ]; d[, 2]; d[d$y > 1.6, ]; d[order(-d$x), ]; na.omit(d); is.na(d); d[c(1, 1), ]
d[2, "y"] <- 9; d[d$x > 2, "w"] <- 1; d[5, ] <- list(9, "q", 1, 2); names(d)[1] <- "X"; d
subset(d, X > 1, select = c(X, y)); subset(d, select = -g); with(d, X + 1); d[0, 1:2]

rbind(d[3:4, ], d[3:4, ]); cbind(d[1:2, 1:2], k = 3:4); as.matrix(d[-1, c(1, 3)]); sapply(d, class)
split(d[, 1:2], d$g); expand.grid(a = 1:2, b = c("x", "y")); data.frame(log(1:2), A[1:2, ])
data.frame(m = matrix(1:4, 2)); as.data.frame(A); data.frame(); within(d, {p <- x + 1; q <- p * 2})
r <- data.frame(); for (i in 1:2) r <- rbind(r, data.frame(i = i, s = i^2)); r; data.frame(v)

merge(data.frame(k = c(2, 1, 3, 1), a = 1:4), data.frame(k = c(1, 2, 5), b = c("x", "y", "z")))
merge(data.frame(k = c(2, 1, 3), a = 1:3), data.frame(k = c(1, 2, 5), a = 4:6), "k", all = TRUE)

seq(0, 1, 0.25); seq(10, 1, by = -3); seq(5); seq(2, 10, length.out = 3); seq_len(0); numeric(2)
rep(1:2, each = 2, times = 2); rep(c("a", "b"), c(2, 1)); rep(1:3, length.out = 5)
append(1:3, 9, 1)
sort(v); order(v); rank(v); which(v == 1); unique(v); cumsum(v); diff(v); utils::tail(v, 1)

round(123.456, 1); round(-2.5); signif(123456, 2); round(1234, -2); log(8, 2); choose(5, 2)
factorial(5); gamma(0.5); max(c("a", "b")); mean(c(1, NA)); any(c(NA, TRUE)); all(c(NA, TRUE))

paste("a", 1:2, sep = "-"); paste0("x", 1e5, 0.1 + 0.2); sprintf("%5.2f and %d %s%%", pi, 3L, "k")
format(1234567.891, big.mark = ","); format(c(1, 10.5), nsmall = 2)
format(1e-5, scientific = FALSE)
formatC(pi, format = "f", digits = 2); grep("^a", c("ab", "ca"), value = TRUE); strsplit("a b", " ")
gsub("(a)", "<\\1>", "banana"); cat("x", 1 / 3, TRUE, NA, "\n"); cat("a\n", "b\n")
cat(1:3, sep = "\n")
for (i in 1:2) kept <- print(summary(v)); kept[["Mean"]]; print(table(v))
print(summary(v / 7), digits = 2)
print(pi, digits = 3); print("a", quote = FALSE); print(d, row.names = FALSE)

sapply(1:2, function(i) c(a = i, b = 2)); sapply(c("a", "b"), toupper); sapply(1:2, seq_len)
mapply(function(a, b) a + b, 1:3, 4:6); do.call(rbind, list(1:2, 3:4)); replicate(2, 1:2)
Reduce(`+`, 1:4, accumulate = TRUE); vapply(1:2, sqrt, numeric(1)); Filter(\(e) e > 1, 1:3)
sapply(d[-2], mean, na.rm = TRUE); sapply(list(1:2, 3:4), "[", 2); v |> rev() |> head(n = 1)

f <- function(a, b = a * 2, ...) { if (missing(b)) cat("no b\n"); sum(a, b, ...) }; f(1); f(1, 2, 3)
g <- function(n) if (n <= 1) 1 else n * g(n - 1); g(100); switch("b", a = 1, b = 2); (z <- 3)
counter <- function() { k <- 0; function() { k <<- k + 1; k } }; count <- counter(); count()
count()
i <- 0; repeat { i <- i + 1; if (i > 3) break }; i; for (e in factor(c("a", "b"))) print(e)
c <- 5; c(c, 1); (function(first, second) first - second)(sec = 1, 10)
h <- function() invisible(1); h()

as.numeric("1.5"); as.integer(2.7); as.logical(c("T", "x")); as.character(1 / 3); class(1:2)
class(A)
all.equal(1, 1.1); typeof(1); as.vector(A); as.Date("2020-03-01") + 1
format(as.Date("2020-03-01"), "%Y")

x <- NULL; x[3] <- 1; x["k"] <- 2; x; M <- matrix(0, 2, 2); for (i in 1:2) M[i, ] <- c(i, 2)
N <- M; M[1, 1] <- 9; N; diag(M) <- 0; M[M == 0] <- NA; M; M[cbind(1:2, 2:1)]; dim(M) <- NULL; M
x <- 1:3; x[1] <- 0L; kept <- list(x); x[2] <- 0L; whole <- x[]; x[3] <- 0L; kept; whole
for (e in x) { x[3] <- 7L; print(e) }; x[2] <- 0.5; x

rss <- function(b) sum((wage1$wage - b[1] - b[2] * wage1$educ)^2)
found <- optim(c(a = 0, b = 0), rss, method = "BFGS", hessian = TRUE); round(found$par, 3)
found$hessian; found[c("value", "convergence", "message")]; names(found); names(found$counts)
optimize(function(x) (x - 1 / 3)^2 + x^4, c(0, 1))

head(wage1); wage1[c(5, 2), 1:3]; tail(as.matrix(wage1[, 1:2]), 2); sum(is.na(jtrain))
""".strip().split("\n\n")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script[:30])
def test_a_script_prints_what_r_prints(script):
    statements = ", ".join(statement.source for statement in parse_script(SETUP + script))
    expected = R(f"capture.output({statements})")["values"]
    text = "".join(output.thing.text for output in ScriptSession({}).run(SETUP + script))
    lines = [line for line in text.splitlines() if not line.startswith("Note:")]
    assert [line.rstrip() for line in lines] == [line.rstrip() for line in expected]
