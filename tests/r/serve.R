# Reads one JSON string of R code per line, and writes its value as one line of JSON. See tests/answers.py.
suppressMessages(for (p in c("splines", "sandwich", "lmtest", "car", "fixest")) library(p, character.only = TRUE))
setFixest_notes(FALSE)
options(useFancyQuotes = FALSE, warn = -1)
read_data <- function(path) read.csv(path, check.names = FALSE, encoding = "UTF-8")
d <- read_data(commandArgs(TRUE))

plain <- function(value) {
  if (is.factor(value)) return(list(levels = levels(value), values = as.character(value)))
  if (is.data.frame(value)) value <- as.matrix(value)
  if (is.list(value)) return(list(parts = lapply(value, plain)))
  labels <- if (is.matrix(value)) rownames(value) else names(value)
  values <- if (is.character(value)) as.vector(value) else as.numeric(if (is.matrix(value)) t(unclass(value)) else value)
  named <- !is.null(labels) && !all(grepl("^[0-9]+$", labels))
  c(if (named) list(names = labels), list(values = values))
}

input <- file("stdin", "r", encoding = "UTF-8")
while (length(line <- readLines(input, 1))) {
  answer <- tryCatch(
    plain(eval(parse(text = jsonlite::fromJSON(line)), new.env())),
    error = function(e) list(error = conditionMessage(e))
  )
  cat("answer", jsonlite::toJSON(answer, digits = I(11), na = "string"), "\n")
  flush(stdout())
}
