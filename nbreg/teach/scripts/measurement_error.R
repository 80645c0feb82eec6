# Measurement error
#
# Noise in x pulls the slope toward zero, by the factor 1 / (1 + noise^2), and noise in y only adds spread.
# A second measurement with its own noise is an instrument that undoes the bias.
noise <- slider(0.5, 0, 1.5, step = 0.05, label = "SD of the noise in x")
noise_y <- slider(0, 0, 3, step = 0.1, label = "SD of the noise in y")
n <- slider(200, 50, 1000, step = 25, label = "Sample size")
actual <- rnorm(n)
x <- actual + noise * rnorm(n)
remeasured <- actual + noise * rnorm(n)
y <- 1 + 2 * actual + rnorm(n) + noise_y * rnorm(n)
ols <- lm(y ~ x)
iv <- lm(y ~ 1 | x ~ remeasured)
truth(x = 2, "(Intercept)" = 1)
