# Serial correlation
#
# When x and the errors are both persistent, OLS stays unbiased but its classical intervals are too short.
# Newey-West errors close much of the gap, and nearly all of it in a long series, where their lag can grow.
rho <- slider(0.7, -0.9, 0.9, step = 0.05, label = "Autocorrelation of the errors")
phi <- slider(0.7, 0, 0.9, step = 0.05, label = "Autocorrelation of x")
n <- slider(200, 50, 1000, step = 25, label = "Periods")
x <- as.numeric(stats::filter(rnorm(n), phi, method = "recursive"))
e <- as.numeric(stats::filter(rnorm(n), rho, method = "recursive"))
y <- 1 + 2 * x + e
classical <- lm(y ~ x)
lags <- round(0.6 * sqrt(n))
newey_west <- lm(y ~ x, vcov = NW(lags))
truth(x = 2, "(Intercept)" = 1)
