# Writes the files in this folder. Run it here, in a UTF-8 locale: Rscript make.R
frame <- data.frame(
  y = c(1.5, NA, NaN, Inf, 3), n = c(4L, NA, 1L, 2L, 9L), ok = c(TRUE, NA, FALSE, TRUE, TRUE),
  word = c("None", "", NA, "NA", "été"),
  size = factor(c("small", "large", NA, "medium", "small"), c("small", "medium", "large", "unused")),
  grade = ordered(c("b", "a", "c", "a", "b"), c("c", "b", "a")),
  day = as.Date(c("2020-02-29", NA, "1600-01-01", "1970-01-01", "2999-12-31")),
  moment = as.POSIXct("2021-07-01 12:30:00", tz = "America/New_York") + 3600 * 0:4,
  row.names = c("v", "w", "x", "y", "z")
)
part <- data.frame(x = 1:9)[c(8, 3, 5), , drop = FALSE]
years <- data.frame(x = 1:3, row.names = 2001:2003)
empty <- frame[0, 1:2]
tibble <- dplyr::group_by(tibble::tibble(g = c("a", "b", "a"), x = c(1, 2, 6)), g)
survey <- tibble::tibble(
  party = haven::labelled(c(2, 1, 3, NA), c(right = 3, left = 1, centre = 2), "Party"),
  age = haven::labelled(c(30, 99, 41, 52), c(refused = 99), "Age")
)
nested <- data.frame(x = 1:2)
nested$m <- cbind(a = 3:4, b = 5:6)
nested$l <- list(1, 2:3)
quarterly <- ts(c(3, 1, 4, 1, 5), start = c(1990, 3), frequency = 4)
several <- ts(cbind(a = 1:3, b = c(2.5, NA, 7)), start = c(2000, 12), frequency = 12)
daily <- zoo::zoo(c(5, 6, 8), as.Date("2020-01-01") + c(0, 1, 5))
prices <- xts::xts(cbind(close = c(5, 6, 8)), as.Date("2020-01-01") + c(0, 1, 5))
square <- matrix(1:6, 2, dimnames = list(c("r", "s"), c("a", "b", "c")))
counts <- table(cyl = mtcars$cyl, am = mtcars$am)
things <- list(first = c(a = 1, b = 2), second = list("x", NULL), third = frame[1:2])
latin <- iconv("crème", "UTF-8", "latin1")
# R stores these in short forms.
sequence <- 10:1
sorted <- sort(c(3, 1, 2))
spelled <- as.character(c(0.1 + 0.2, 1e5, 123456, NA, 1 / 3))
whole <- as.character(c(7L, NA, 123456L))
fit <- lm(dist ~ speed, cars)
double <- function(x) 2 * x
save(list = ls(), file = "kinds.RData")
saveRDS(frame, "frame.rds", compress = "xz")
saveRDS(frame, "frame_ascii.rds", ascii = TRUE, version = 2, compress = FALSE)
saveRDS(frame, "frame_bzip2.rds", compress = "bzip2")
saveRDS(1:2e9, "long.rds")
save(sequence, file = "no_table.RData")
