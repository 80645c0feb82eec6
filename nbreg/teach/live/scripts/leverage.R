# One car's pull on the line
#
# Add a car to these 32. Near the average weight, an odd mileage barely turns the line. Far from it,
# the car has a high leverage, and the same surprise turns the line a long way.
weight <- slider(7, 1, 9, step = 0.1, label = "Its weight, 1000 lb")
mileage <- slider(25, 0, 45, label = "Its miles per gallon")
d <- data.frame(wt = c(mtcars$wt, weight), mpg = c(mtcars$mpg, mileage))
without <- lm(mpg ~ wt, d, subset = -33)
with_it <- lm(mpg ~ wt, d)
plot(mpg ~ wt, mtcars, xlim = c(1, 9), ylim = c(0, 45), pch = 19, col = "gray55")
points(weight, mileage, pch = 19, cex = 2, col = "#d55e00")
abline(without, lty = 2)
abline(with_it, lwd = 2, col = "#d55e00")
legend("topright", c("Without it", "With it"), lty = 2:1, col = c("black", "#d55e00"))
compare(`Without it` = without, `With it` = with_it)
cat(sprintf("Its leverage: %.2f\nIts Cook's distance: %.2f", hatvalues(with_it)[33], cooks.distance(with_it)[33]))
