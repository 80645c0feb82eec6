# From a probability to a guess
#
# Guess that a woman works if her fitted probability is above the threshold. Raising it catches fewer
# of those who do work, and wrongly counts in fewer of those who don't.
threshold <- slider(0.5, 0.02, 0.98, step = 0.02, label = "Threshold")
m <- glm(inlf ~ educ + exper + age + kidslt6 + nwifeinc, binomial, mroz)
p <- fitted(m)
works <- mroz$inlf == 1
hist(p[works], breaks = 0:25 / 25, col = "#1f83cc88", main = "", xlab = "Fitted probability")
hist(p[!works], breaks = 0:25 / 25, col = "#d55e0088", add = TRUE)
abline(v = threshold, lwd = 2)
legend("topleft", c("Works", "Doesn't"), fill = c("#1f83cc88", "#d55e0088"))
table(Works = works, Guess = factor(p > threshold, c(FALSE, TRUE)))
round(c(Sensitivity = mean(p[works] > threshold), Specificity = mean(p[!works] <= threshold)), 2)
