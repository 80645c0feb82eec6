# Spurious regression
#
# x and y have nothing to do with each other, yet as random walks they look related in most samples.
# A longer series makes it worse, and taking differences brings the rejections back to 5%.
rho <- slider(1, 0, 1, step = 0.025, label = "Persistence (1 is a random walk)")
n <- slider(100, 20, 500, step = 20, label = "Periods")
x <- as.numeric(stats::filter(rnorm(n), rho, method = "recursive"))
y <- as.numeric(stats::filter(rnorm(n), rho, method = "recursive"))
in_levels <- lm(y ~ x)
changes <- data.frame(x = diff(x), y = diff(y))
in_differences <- lm(y ~ x, data = changes)
result("rejects")
truth(x = 0, "(Intercept)" = 0)
