# Bad control
#
# x is assigned at random, so the simple regression is right, and w is an outcome of x and y.
# Controlling for w creates a bias, which grows with y's effect on w and can reverse the sign.
feedback <- slider(0.5, 0, 2, step = 0.05, label = "Effect of y on w")
n <- slider(100, 20, 1000, step = 20, label = "Sample size")
x <- rnorm(n)
y <- 1 + x + rnorm(n)
w <- x + feedback * y + rnorm(n)
simple <- lm(y ~ x)
controlled <- lm(y ~ x + w)
truth(x = 1, "(Intercept)" = 1)
