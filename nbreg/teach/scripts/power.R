# Power
#
# With no effect the test rejects in 5% of samples, and a larger effect or more rows raise that share.
# Plot the rejection rate along either slider for the power curve, and see what a good control adds.
effect <- slider(0.4, 0, 1, step = 0.025, label = "Effect of the treatment")
n <- slider(100, 20, 600, step = 20, label = "Sample size")
treated <- rep(c(0, 1), length.out = n)
before <- rnorm(n)
y <- effect * treated + 0.6 * before + 0.8 * rnorm(n)
simple <- lm(y ~ treated)
adjusted <- lm(y ~ treated + before)
truth(treated = effect)
