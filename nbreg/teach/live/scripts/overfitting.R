# A closer fit, and worse predictions
#
# The curve is fitted to the filled points alone. Each higher degree lowers its error on them. On the
# days that were held out, the highest degrees do far worse than a simple curve.
set.seed(slider(1, 1, 10, label = "Split"))
days <- na.omit(airquality[c("Ozone", "Wind")])
rows <- sample(nrow(days), 40)
fitted_on <- days[rows, ]
held_out <- days[-rows, ]
m <- lm(Ozone ~ poly(Wind, slider(2, 1, 12, label = "Degree")), fitted_on)
plot(Ozone ~ Wind, held_out, xlim = c(2, 21), ylim = c(-20, 180), col = "#d55e00")
points(Ozone ~ Wind, fitted_on, pch = 19, col = "#1f83cc")
curve(predict(m, data.frame(Wind = x)), add = TRUE, lwd = 2, n = 300)
legend("topright", c("Fitted on", "Held out"), pch = c(19, 1), col = c("#1f83cc", "#d55e00"))
error <- function(d) sqrt(mean((d$Ozone - predict(m, d))^2))
cat(sprintf("Root mean squared error\n  fitted on: %.1f\n  held out:  %.1f", error(fitted_on), error(held_out)))
