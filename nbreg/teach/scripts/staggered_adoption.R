# Staggered adoption
#
# While the effect is the same at every time since treatment, both estimators are on target.
# If it grows, two-way fixed effects falls short, as it takes units already treated for controls.
# With fast growth its estimate is negative, though every unit gains.
# Sun and Abraham's estimator compares with the never treated alone, and stays on the truth.
growth <- slider(0.5, 0, 2, step = 0.05, label = "Growth of the effect per period")
never <- slider(4, 2, 40, step = 2, label = "Units never treated")
start <- rep(c(2, 5, 8, Inf), c(12, 12, 12, never))
id <- rep(seq_along(start), each = 10)
year <- rep(1:10, length(start))
cohort <- start[id]
ATT <- as.numeric(year >= cohort)
effect <- ifelse(ATT == 1, 0.5 + growth * (year - cohort), 0)
y <- rnorm(length(start))[id] + 0.1 * year + effect + rnorm(length(id))
two_way <- lm(y ~ ATT | id + year)
sun_abraham <- lm(y ~ sunab(cohort, year, agg = "att") | id + year)
truth(ATT = mean(effect[ATT == 1]))
