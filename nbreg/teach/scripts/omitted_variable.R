# Omitted variable
#
# Leaving z out shifts the slope by z's effect times its correlation with x.
# More rows don't help: the short regression's intervals only close in on the wrong number.
rho <- slider(0.3, -0.9, 0.9, step = 0.05, label = "Correlation of x and z")
gamma <- slider(1, -2, 2, step = 0.1, label = "Effect of z")
n <- slider(100, 20, 1000, step = 20, label = "Sample size")
x <- rnorm(n)
z <- rho * x + sqrt(1 - rho^2) * rnorm(n)
y <- 1 + 2 * x + gamma * z + rnorm(n)
short <- lm(y ~ x)
long <- lm(y ~ x + z)
truth(x = 2, "(Intercept)" = 1)
