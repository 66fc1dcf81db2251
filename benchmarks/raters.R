# Rscript raters.R DATA.csv OUT.json: TAM's many-facet MML + WLE, on data already in memory.
suppressMessages(library(TAM))
paths <- commandArgs(trailingOnly = TRUE)
ratings <- read.csv(paths[1])

started <- Sys.time()
fit <- tam.mml.mfr(
  ratings[-(1:2)], facets = ratings["rater"], pid = ratings$person,
  formulaA = ~ item + rater + step, verbose = FALSE
)
invisible(tam.wle(fit, progress = FALSE))
seconds <- as.numeric(Sys.time() - started, units = "secs")

severities <- fit$xsi.facets$xsi[fit$xsi.facets$facet == "rater"]
jsonlite::write_json(list(seconds = seconds, severities = severities), paths[2], digits = 8, auto_unbox = TRUE)
