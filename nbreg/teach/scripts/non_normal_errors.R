# Non-normal errors
#
# With few rows, skewed errors give the slope a skewed distribution, though it stays unbiased.
# Raise n and the central limit theorem brings it closer to a bell, though slowly if the skew is great.
n <- slider(10, 5, 205, step = 5, label = "Sample size")
skew <- slider(0.7, 0.1, 1.5, step = 0.05, label = "Skew (SD of the log error)")
x <- rep(c(1, 0, 0, 0, 0), length.out = n)  # one row in five is treated
# Log-normal errors, scaled to mean 0 and variance 1.
e <- (exp(skew * rnorm(n) - skew^2 / 2) - 1) / sqrt(exp(skew^2) - 1)
y <- 1 + 2 * x + e
ols <- lm(y ~ x)
truth(x = 2, "(Intercept)" = 1)
