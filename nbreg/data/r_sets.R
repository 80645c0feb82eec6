# Writes r_sets.rda from R's own package datasets. In this folder: Rscript r_sets.R
headings <- grep("^\\[", readLines("r_sets.toml"), value = TRUE)
sets <- gsub('[]["]', "", headings)
save(list = sets, envir = as.environment("package:datasets"), file = "r_sets.rda", compress = "xz")
