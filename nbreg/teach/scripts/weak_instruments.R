# Weak instruments
#
# x shares a shock with the error, so OLS is biased, and strong instruments remove nearly all of that.
# As the first-stage F falls below 10, 2SLS drifts toward OLS, spreads out and covers too seldom.
strength <- slider(60, 0, 80, step = 2, label = "Strength (about the first-stage F)")
rho <- slider(0.9, 0, 0.95, step = 0.05, label = "Endogeneity")
n <- slider(200, 100, 1000, step = 50, label = "Sample size")
# With a single instrument 2SLS has no mean, and so no bias to show.
z1 <- rnorm(n); z2 <- rnorm(n); z3 <- rnorm(n)
v <- rnorm(n)
x <- sqrt(strength / n) * (z1 + z2 + z3) + v
y <- 1 + x + rho * v + sqrt(1 - rho^2) * rnorm(n)
ols <- lm(y ~ x)
iv <- lm(y ~ 1 | x ~ z1 + z2 + z3)
truth(x = 1, "(Intercept)" = 1)
