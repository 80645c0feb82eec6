# Sampling variation and n
#
# Each sample gives another slope, and the slopes centre on the truth at every n.
# Four times the rows halve their spread, while 95% of the intervals cover throughout.
n <- slider(100, 10, 400, step = 10, label = "Sample size")
sigma <- slider(2, 0.5, 4, step = 0.1, label = "SD of the errors")
x <- rnorm(n)
y <- 1 + 2 * x + rnorm(n, sd = sigma)
ols <- lm(y ~ x)
truth(x = 2, "(Intercept)" = 1)
