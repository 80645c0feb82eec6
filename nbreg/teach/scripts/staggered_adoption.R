# Staggered adoption
#
# Two-way fixed effects takes units already treated for controls, so if the effect grows over time it
# falls short, and can turn negative though every unit gains.
# Sun and Abraham's estimator compares with the never treated alone, and stays on the truth.
growth <- slider(0.3, 0, 2, step = 0.05, label = "Growth of the effect per period")
never <- slider(4, 2, 40, step = 2, label = "Units never treated")
start <- rep(c(2, 5, 8, Inf), c(12, 12, 12, never))
id <- rep(seq_along(start), each = 10)
year <- rep(1:10, length(start))
cohort <- start[id]
ATT <- as.numeric(year >= cohort)  # named as sunab names its average
effect <- ATT * (0.5 + growth * pmax(year - cohort, 0))
y <- rnorm(length(start))[id] + 0.1 * year + effect + rnorm(length(id))
two_way <- lm(y ~ ATT + factor(year) | id)
sun_abraham <- lm(y ~ sunab(cohort, year, agg = "att") + factor(year) | id)
truth(ATT = mean(effect[ATT == 1]))
