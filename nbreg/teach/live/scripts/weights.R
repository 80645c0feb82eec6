# How much to trust the rich
#
# Wealth scatters more at higher incomes. Weighting each person by `1 / inc^power` evens out the
# weighted residuals, and lowers the robust standard error of the slope. A power of 0 is OLS.
power <- slider(0, 0, 4, step = 0.1, label = "Power")
singles <- subset(k401ksubs, fsize == 1)
ols <- lm(nettfa ~ inc, singles, vcov = "HC1")
wls <- update(ols, weights = 1 / inc^power)
weighted <- resid(wls) / singles$inc^(power / 2)
plot(singles$inc, weighted / sd(weighted), ylim = c(-4, 8), pch = 19, col = "#1f83cc55", xlab = "Income, $1000", ylab = "Weighted residual, in standard deviations")
abline(h = 0)
compare(OLS = ols, WLS = wls)
