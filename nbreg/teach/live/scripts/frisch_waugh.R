# What "holding the others fixed" does
#
# Take out of schooling and the log wage the part that the controls predict. With none of it taken
# out, the slope is the simple regression's. With all of it, the slope is the multiple regression's.
share <- slider(0, 0, 1, step = 0.02, label = "Share taken out")
controls <- cbind(1, as.matrix(variables(wage1[c("exper", "tenure", "female", "married", "profocc")], c("exper", "profocc"), label = "Controls")))
partly <- function(v) resid(lm(v ~ 0 + controls)) * share + (v - mean(v)) * (1 - share)
schooling <- partly(wage1$educ)
log_wage <- partly(wage1$lwage)
here <- lm(log_wage ~ schooling)
plot(schooling, log_wage, pch = 19, col = "#1f83cc66")
abline(here, lwd = 2, col = "#d55e00")
simple <- lm(lwage ~ educ, wage1)
multiple <- lm(lwage ~ 0 + educ + controls, wage1)
round(c(Simple = coef(simple)[["educ"]], Here = coef(here)[[2]], Multiple = coef(multiple)[["educ"]]), 4)
