"""Random R programs in which every expression has the type that its place needs.

A template's `<N>` stands for any expression of type N. Vectors have four entries, but for type V.
"""

import random
import re

SETUP = """
x <- c(2.5, -1, 4, 0.25); y <- c(a = 3, b = 1, c = 3, d = 7); k <- c(3L, 1L, 2L, 1L)
gap <- c(1.5, NA, -2, 6); w <- c("pear", "Apple", "fig", "pear"); b <- c(TRUE, FALSE, NA, TRUE)
f <- factor(c("lo", "hi", "hi", "mid"), levels = c("lo", "mid", "hi")); s <- 2
X <- cbind(one = 1, u = c(1, 2, 4, 9)); A <- matrix(c(4, 1, 2, 3), 2)
B <- matrix(c(2, -1, 0.5, 5), 2, dimnames = list(c("r", "s"), c("p", "q")))
d <- data.frame(p = c(3, 1, 4, 1.5), q = c(2L, 7L, NA, 8L), g = c("m", "n", "m", "n"))
l <- list(first = 1:3, second = c(0.5, 8))
"""


def _each(lines):
    return [template.strip() for template in re.split(r" {2,}|\n", lines) if template.strip()]


# The leaves of each type, and then the forms that hold other expressions.
TYPES = {
    "S": (  # a number
        "s  0  1  3  0.5  -2  2L  10  pi  1e5  NA_real_",
        """sum(<V>)  sum(<L>, na.rm = TRUE)  sum(<M>)  mean(<V>)  mean(<N>, na.rm = TRUE)  prod(<N>)
        mean(<N>, trim = 0.25)  median(<V>)  sd(<V>, na.rm = TRUE)  max(<V>)  min(<N>, <S>)
        max(<N>, na.rm = TRUE)  length(<V>)  length(<M>)  length(<D>)  nrow(<D>)  ncol(<M>)
        NROW(<V>)  det(<Q>)  <N>[<I>]  <N>[[<I>]]  <M>[<I>]  <M>[<I>, <J>]  <Q>[<J>, <J>]
        (<S> + <S>)
        (<S> * <S>)  (<S> / <S>)  nlevels(<F>)  sum(is.na(<D>))  sum(diag(<Q>))  drop(<N> %*% <N>)
        (if (isTRUE(<B>)) <S> else <S>)  (function(a, b = 2) a * b)(<S>)  Reduce(`+`, <N>)
        do.call(sum, <K>)  mad(<N>)  with(<D>, sum(p))  length(unique(<T>))  norm(<M>, "F")
        var(<N>)  IQR(<N>, na.rm = TRUE)  weighted.mean(<N>, 1:4)  cov(<N>, <N>)  anyDuplicated(<V>)
        pnorm(<S>)  pt(<S>, df = 7, lower.tail = FALSE)  dchisq(<S>, 3)  qt(0.9, <I>)""",
    ),
    "I": ("1  2  3  4  2L", "which.max(<P>)  min(length(<V>) + 1, 4)"),  # a position up to 4
    "J": ("1  2  2L", "ncol(<Q>)"),  # a position up to 2
    "P": ("k  c(4, 2, 3, 1)  4:1", "order(<N>)  order(<T>, -<N>)  order(<F>, decreasing = TRUE)"),
    "N": (  # four numbers
        "x  y  k  gap  d$p  d$q  1:4  c(0, 1, 1, 0)",
        """(<N> + <N>)  (<N> - <S>)  (<S> * <N>)  (<N> / <N>)  (<N>)^2  (<N> * c(1, -1))  (-<N>)
        (k %% <I>)  (round(<N>) %/% 2)  abs(<N>)  sqrt(abs(<N>))  log(abs(<N>) + 1, 2)  sign(<N>)
        exp(pmin(<N>, 3))  pmax(<N>, <N>)  round(<N> / 7, 1)  signif(<N> / 7, 2)  floor(<N>)
        ceiling(<N>)  cumsum(<N>)  cumprod(<N>)  cummax(<N>)  rev(<N>)  rank(round(<N>, 6))
        <N>[<P>]
        rank(<T>, ties.method = "min")  ifelse(<L>, <N>, <S>)  as.numeric(<F>)  as.integer(<N>)
        as.numeric(<L>)  (<L> + <L>)  nchar(<T>)  rowSums(<M>)  rowMeans(<M>, na.rm = TRUE)
        <M>[, <J>]  as.vector(<Q>)  c(<Q>)  apply(<M>, 1, max)  drop(<M> %*% c(1, 2))  unname(<N>)
        sapply(<N>, function(v) v + 1)  match(<T>, <T>)  setNames(<N>, <T>)  rep(<S>, 4)  <P>
        seq(0, 1, length.out = 4)  c(<S>, e = <S>, 1:2)  mapply(function(a, b) a - b, <N>, <N>)
        scale(<N>)[, 1]  ave(<N>, <F>)  dnorm(<N>, sd = 2)  plogis(<N>)  log(<N>)
        replace(<N>, <I>, <S>)""",
    ),
    "V": (  # any number of numbers
        "x  y  gap  7  c(u = 1, v = 2)",
        """<N>  <N>  <N>[<L>]  <N>[-<I>]  <N>[c(TRUE, FALSE)]  <N>[0]  sort(<V>)
        unique(round(<V>, 6))
        sort(<N>, decreasing = TRUE)  c(<V>, <V>)  c(z = <V>)  head(<V>, 2)  tail(<V>, -1)
        diff(<V>)
        diff(<N>, lag = 2)  range(<N>)  which(<L>)  which.min(<N>)  rep(<V>, each = 2)  (<V> * <S>)
        rep(<N>, times = <P>)  seq_along(<V>)  seq(<I>, 9, by = 2.5)  seq_len(<I>)  (<I>:<I>)
        dim(<M>)  dim(<D>)  colSums(<M>)  colMeans(<M>)  diag(<Q>)  <M>[<I>, ]  <M>[<M> > 1]
        unlist(<K>)  sapply(<K>, mean)  lengths(<K>)  <K>[[1]]  append(<V>, <S>, 1)  <D>$p
        <D>[, "q"]  <D>[[1]]  union(k, <P>)  setdiff(1:6, <P>)  intersect(<P>, 2:3)  solve(<Q>, 1:2)
        eigen(crossprod(<M>))$values  apply(<M>, 2, sum)  quantile(<N>, c(0.1, 0.5), na.rm = TRUE)
        c(table(<F>))  c(tapply(<N>, <F>, sum))  colSums(is.na(<D>))  <Q>[upper.tri(<Q>)]
        sapply(split(<N>, <F>), length)  replicate(2, <S>)  c(na.omit(<N>))""",
    ),
    "B": (  # one truth value
        "TRUE  FALSE",
        """any(<L>)  all(<L>)  all(<L>, na.rm = TRUE)  (<S> > <S>)  (<B> && <B>)  (<B> || <B>)
        (!<B>)
        is.null(names(<V>))  is.numeric(<N>)  is.matrix(<M>)  is.factor(<T>)  anyNA(<D>)
        is.vector(<M>)  isSymmetric(<Q>)  ("fig" %in% <T>)  identical(<T>, <T>)""",
    ),
    "L": (  # four truth values
        "b  c(TRUE, FALSE, TRUE, FALSE)",
        """(<N> > <S>)  (<N> <= <N>)  (<P> == <I>)  (<L> & <L>)  (<L> | <L>)  (!<L>)  xor(<L>, <L>)
        is.na(<N>)  is.finite(<N>)  (<T> == "pear")  (<T> < "g")  (f != "hi")  (<P> %in% <V>)
        duplicated(<T>)  grepl("p", <T>)  as.logical(<N>)  complete.cases(<M>)  rev(<L>)""",
    ),
    "T": (  # four words
        "w  d$g  letters[1:4]",
        """paste(<T>, <P>)  paste0("x", <P>, <L>)  toupper(<T>)  substr(<T>, 1, 2)
        as.character(<F>)
        ifelse(<L>, <T>, "no")  <T>[<P>]  sort(c(<T>), na.last = TRUE)  sprintf("%.2f", <N> / 7)
        gsub("p", "_", <T>)  format(<N> + 0, nsmall = 1)  as.character(round(<N> / 7, 3))
        format(<N> / 7, digits = 3)  sprintf("%5s|%d", <T>, <P>)""",
    ),
    "F": (  # a factor of four
        "f",
        """factor(<T>)  factor(<P>)  as.factor(<L>)  cut(<N>, c(-10, 0, 2.2, 100))  <F>[<P>]
        droplevels(<F>)  rev(<F>)  relevel(f, "hi")  gl(2, 2)  interaction(f, d$g)""",
    ),
    "M": (  # a 4 x 2 matrix
        "X  matrix(1:8, 4)",
        """cbind(<N>, <N>)  cbind(x, e = <N>)  cbind(1, <N>)
        matrix(c(<N>, <N>), ncol = 2, byrow = TRUE)
        (<M> * <N>)  (<M> + <M>)  (<M> / <S>)  (<M> %*% <Q>)  rbind(<Q>, <Q>)  t(rbind(<N>, y))
        <M>[<P>, ]  <M>[, 2:1]  abs(<M>)  outer(<N>, 1:2)  outer(<N>, c(i = 1, j = 2), "-")
        apply(<M>, 2, cumsum)  sapply(1:2, function(i) <N> * i)  sweep(<M>, 2, c(1, 5))
        as.matrix(d[, 1:2])  ifelse(<M> > 2, <M>, 0)  (diag(<N>) %*% <M>)  pmax(<M>, 2)""",
    ),
    "Q": (  # a 2 x 2 matrix
        "A  B  diag(2)",
        """crossprod(<M>)  crossprod(<M>, <M>)  (t(<M>) %*% <M>)  t(<Q>)  solve(<Q>)  (<Q> %*% <Q>)
        (<Q> - <Q>)  (<S> * <Q>)  matrix(<N>, 2)  <M>[1:2, ]  head(<M>, 2)  tcrossprod(<Q>)
        chol(crossprod(<M>) + diag(2))  var(<M>)  cor(X)  (<Q> * upper.tri(<Q>))  unname(<Q>)
        do.call(rbind, list(1:2, c(<S>, <S>)))  apply(<M>, 2, range)""",
    ),
    "D": (  # a frame whose first columns are p and q
        "d",
        """data.frame(p = <N>, q = <N>, h = <F>)  d[<L>, ]  d[<P>, ]  <D>[-1, ]  <D>[, 1:2]
        subset(<D>, p > <S>)  subset(<D>, select = c(p, q))  na.omit(<D>)  head(<D>, 3)
        tail(<D>, 2)
        cbind(d, z = <T>)  rbind(d, d[<I>, ])  <D>[order(-<I> * d$p[1:2]), ]  unique(<D>)
        transform(<D>, r = p * q)  within(<D>, p <- p + 1)  (<D>[1:2] * 2)  <D>[c("p", "q")]
        merge(d, data.frame(p = c(1, 4, 9), z = 1:3), all.x = TRUE)""",
    ),
    "K": (  # a list of vectors
        "l",
        """list(<V>, <V>)  list(i = <V>, j = <N>)  lapply(<K>, rev)  split(<N>, <F>)  as.list(<N>)
        c(<K>, more = <S>)  rev(<K>)  <K>[1]  Map(function(a, b) a + b, <N>, 1:2)""",
    ),
}
TYPES = {name: (_each(leaves), _each(forms)) for name, (leaves, forms) in TYPES.items()}

# Each leaves its variables with the types that they had.
STATEMENTS = _each(
    """x <- <N>  <N> -> gap  s <- <S>  x[<I>] <- <S>  y[<L>] <- <S>  y["b"] <- <S>  k[1:2] <- 2:1
    names(x) <- <T>  names(y)[<I>] <- "top"  X[<I>, <J>] <- <S>  X[, <J>] <- <N>  X <- <M>  A <- <Q>
    A[<J>, ] <- c(<S>, <S>)  B[B > 1] <- <S>  diag(A) <- <S>  colnames(A) <- c("e", "h")
    rownames(X) <- letters[1:4]  d$p <- <N>  d$q[<I>] <- <S>  d[<I>, "p"] <- <S>  d[["v"]] <- <T>
    d[is.na(d)] <- 0  l$third <- <V>  l[[1]][2] <- <S>  w[<I>] <- "kiwi"  f[<I>] <- "lo"  b <- <L>
    for (i in 1:4) x[i] <- x[i] + <S>  for (v in <V>) s <- s + v  if (isTRUE(<B>)) y <- <N>
    for (i in 1:2) { old <- A; A[i, i] <- <S>; B <- B + old }  gap[is.na(gap)] <- <S>
    i <- 0; while (i < 3) { i <- i + 1; if (i == 2) next; gap[i] <- i }
    g <- function(v) { v[1] <- 99; s <<- s + 1; v }; y <- g(x)"""
)


def _filled(template, generator, depth):
    def expression(hole):
        leaves, forms = TYPES[hole[1]]
        if depth and generator.random() < 0.75:
            return _filled(_choice(forms, generator), generator, depth - 1)
        leaf = _choice(leaves, generator)
        return f"({leaf})" if re.fullmatch(r"-\d|\d:\d", leaf) else leaf

    return re.sub(r"<([A-Z])>", expression, template)


def _choice(options, generator):
    # Of the module's methods, only `random` is promised to give the same numbers in every Python.
    return options[int(generator.random() * len(options))]


def program(seed):
    """Up to three statements, and then a result to print."""
    generator = random.Random(seed)
    lines = [_filled(_choice(STATEMENTS, generator), generator, 2) for _ in range(seed % 4)]
    kind = _choice("SNNVVVBLTFMQDDK", generator)
    result = _filled(_choice(TYPES[kind][1], generator), generator, 2)
    # Rounding keeps the last bits of a sum, which differ between machines, out of the print.
    if kind in "SNVMQ":
        result = f"round({result}, 5)"
    return "\n".join([*lines, result])
