# Power
#
# With no effect the test rejects in 5% of samples, and a larger effect or more rows raise that share.
# A good control raises it too, by taking noise out of the outcome.
effect <- slider(0.4, 0, 1, step = 0.025, label = "Effect of the treatment")
n <- slider(100, 20, 600, step = 20, label = "Sample size")
treated <- rep(c(0, 1), length.out = n)
before <- rnorm(n)
y <- effect * treated + 0.6 * before + 0.8 * rnorm(n)
simple <- lm(y ~ treated)
adjusted <- lm(y ~ treated + before)
result("rejects")
truth(treated = effect, "(Intercept)" = 0)
