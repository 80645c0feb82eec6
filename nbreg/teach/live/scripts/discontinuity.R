# The Nile's drop in 1899
#
# A line is fitted on each side of the break, to the years within the bandwidth. The jump is the
# coefficient of `after`. A narrow band assumes less about the trends, and is less precise.
h <- slider(15, 4, 70, label = "Bandwidth, years")
d <- data.frame(flow = as.numeric(Nile), years = as.numeric(time(Nile)) - 1898.5)
d$after <- as.numeric(d$years > 0)
near <- subset(d, abs(years) < h)
m <- lm(flow ~ after * years, near)
plot(flow ~ years, d, col = "gray55", xlab = "Years from the break", ylab = "Flow at Aswan")
points(flow ~ years, near, pch = 19, col = "#1f83cc")
for (side in split(near, near$after)) lines(side$years, predict(m, side), lwd = 2, col = "#d55e00")
abline(v = c(-h, h), lty = 2)
coeftest(m, vcovHC)
