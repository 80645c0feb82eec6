# Non-normal errors
#
# With few rows, skewed errors give the slope a skewed distribution, though it stays unbiased.
# Raise n and the central limit theorem turns it into a bell, whatever the errors look like.
n <- slider(10, 5, 205, step = 5, label = "Sample size")
skew <- slider(1, 0.1, 1.5, step = 0.05, label = "Skew (SD of the log error)")
x <- qexp((1:n - 0.5) / n)
# Log-normal errors, scaled to mean 0 and variance 1.
e <- (exp(skew * rnorm(n) - skew^2 / 2) - 1) / sqrt(exp(skew^2) - 1)
y <- 1 + 2 * x + e
ols <- lm(y ~ x)
truth(x = 2)
