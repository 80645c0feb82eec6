# Clustered errors
#
# x is set for whole groups whose members share a shock, so the rows say less than their number suggests.
# Only clustered errors allow for that, and they too fall short when the groups are few.
rho <- slider(0.3, 0, 0.9, step = 0.05, label = "Correlation within a group")
groups <- slider(80, 4, 100, step = 2, label = "Groups")
size <- slider(5, 2, 30, step = 1, label = "Rows in a group")
g <- rep(1:groups, each = size)
x <- rnorm(groups)[g]
e <- sqrt(rho) * rnorm(groups)[g] + sqrt(1 - rho) * rnorm(groups * size)
y <- 1 + 2 * x + e
classical <- lm(y ~ x)
robust <- lm(y ~ x, vcov = "HC1")
clustered <- lm(y ~ x, vcov = ~g)
truth(x = 2, "(Intercept)" = 1)
