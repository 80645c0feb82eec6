# Writes the files of this folder from made-up data. Run it here, with haven and writexl.
library(haven)
set.seed(1)
n <- 40
survey <- data.frame(
  wage = structure(round(rnorm(n, 20, 4), 2), label = "Hourly wage"),
  health = labelled(sample(c(1:3, NA), n, TRUE), c(Poor = 1, Fair = 2, Good = 3, Unused = 7), "Health"),
  age = labelled(c(18, 99, sample(19:70, n - 2)), c(Youngest = 18, Oldest = 99)),
  twice = labelled(sample(1:3, n, TRUE), c(Low = 1, Low = 2, High = 3)),
  town_name = sample(c("None", "Leeds", "York"), n, TRUE),
  day = as.Date("2020-01-01") + c(NA, 2:n),
  kids = sample(0:3, n, TRUE)
)
write_dta(survey, "survey12.dta", version = 12)
stata <- survey
stata$vote <- labelled(rep(c(1, 0, tagged_na("a"), NA), n / 4), c(No = 0, Yes = 1, Refused = tagged_na("a")))
write_dta(stata, "survey.dta")
spss <- survey
spss$vote <- labelled_spss(rep(c(1, 0, 9, NA), n / 4), c(No = 0, Yes = 1, Refused = 9), na_values = 9)
write_sav(spss, "survey.sav")

plain <- as.data.frame(zap_label(zap_labels(survey)))
mixed <- data.frame(
  a = c(NA, "title", NA, "x", " y ", "NA"), b = c(NA, 1, NA, 2, 3.5, -99), b = c(NA, "1", NA, "2", "3", "4"),
  flag = c(NA, TRUE, NA, FALSE, TRUE, TRUE), `no value` = NA, day = as.Date("2020-01-01") + c(NA, 1, NA, 2:4),
  check.names = FALSE
)
writexl::write_xlsx(list(Survey = plain, Mixed = mixed), "survey.xlsx")
write.csv(plain, "survey.csv", row.names = FALSE)
saveRDS(data.frame(wage = plain$wage, health = as_factor(survey$health)), "survey.rds")

answers <- data.frame(
  code = labelled_spss(c("a", "X", "b", "", "NR"), c(Apple = "a", Refused = "X", None = "NR"), na_values = c("X", "NR")),
  bare = labelled_spss(c("a", "9", "b", "9", "c"), na_values = "9"),
  long = labelled_spss(c("a long answer", "refused", "b", "c", "d"), na_values = "refused")
)
write_sav(answers, "answers.sav")

untidy <- data.frame(
  `hourly wage` = c(1.5, NA, 3, 4), `2nd job` = c("u", NA, "NA", "v w"), empty = NA,
  day = as.Date("2020-01-01") + c(0, NA, 2, 40), union = c(TRUE, NA, FALSE, TRUE), check.names = FALSE
)
book <- openxlsx::buildWorkbook(list(first = untidy, second = data.frame(`A title` = NA)))
openxlsx::writeData(book, "second", data.frame(x = 1:3, x.y = c(2, NA, 5)), startRow = 3)
openxlsx::saveWorkbook(book, "untidy.xlsx", overwrite = TRUE)

book <- openxlsx::createWorkbook()
for (sheet in c("gaps", "times")) openxlsx::addWorksheet(book, sheet)
put <- function(sheet, x, column, row) openxlsx::writeData(book, sheet, x, column, row)
put(1, c("a", "b"), 2, 2); put(1, "c", 2, 5); put(1, "d", 4, 2); put(1, 1, 4, 3); put(1, 2, 4, 5)
put(2, data.frame(at = as.POSIXct("2020-01-31 12:30", "UTC") + c(0, 86400), mixed = as.Date("2020-01-01") + 0:1), 1, 1)
put(2, "none", 2, 3)
openxlsx::saveWorkbook(book, "gaps.xlsx", overwrite = TRUE)

coded <- transform(mtcars[c("mpg", "wt")], g = factor(mtcars$cyl), h = factor(mtcars$gear))
contrasts(coded$g) <- contr.treatment(levels(coded$g), base = 2)
contrasts(coded$h) <- "contr.sum"
saveRDS(coded, "coded.rds")
