# Weak instruments
#
# x shares a shock with the error, so OLS is biased, and a strong instrument cures that.
# As the first-stage F falls below 10, 2SLS drifts toward OLS, throws wild values and covers too seldom.
strength <- slider(30, 0, 80, step = 2, label = "Strength (about the first-stage F)")
rho <- slider(0.9, 0, 0.95, step = 0.05, label = "Endogeneity")
n <- slider(200, 100, 1000, step = 50, label = "Sample size")
z <- rnorm(n)
v <- rnorm(n)
x <- sqrt(strength / n) * z + v
y <- 1 + x + rho * v + sqrt(1 - rho^2) * rnorm(n)
ols <- lm(y ~ x)
iv <- lm(y ~ 1 | x ~ z)
truth(x = 1)
