# Fixed against random effects
#
# While x is unrelated to the units' effects, random effects is unbiased and has the least spread.
# Once they are related, only fixed effects stays on the truth.
rho <- slider(0.3, 0, 0.9, step = 0.05, label = "Correlation of effect and mean x")
units <- slider(50, 10, 200, step = 10, label = "Units")
periods <- slider(4, 2, 12, step = 1, label = "Periods")
id <- rep(1:units, each = periods)
effect <- rnorm(units)
mean_x <- rho * effect + sqrt(1 - rho^2) * rnorm(units)
x <- mean_x[id] + rnorm(units * periods)
y <- 1 + 2 * x + effect[id] + rnorm(units * periods)
pooled <- lm(y ~ x, vcov = ~id)
random <- lm(y ~ x, errors = random(id))
fixed <- lm(y ~ x | id)
truth(x = 2, "(Intercept)" = 1)
