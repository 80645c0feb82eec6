# Multicollinearity
#
# As x and z move together, the slope's spread grows as 1 / sqrt(1 - rho^2), but its intervals still cover.
# Dropping z buys a smaller spread at the price of a bias.
rho <- slider(0.8, 0, 0.98, step = 0.01, label = "Correlation of x and z")
n <- slider(50, 20, 500, step = 10, label = "Sample size")
x <- rnorm(n)
z <- rho * x + sqrt(1 - rho^2) * rnorm(n)
y <- 1 + 0.5 * x + 0.5 * z + rnorm(n)
both <- lm(y ~ x + z)
without_z <- lm(y ~ x)
truth(x = 0.5, "(Intercept)" = 1)
