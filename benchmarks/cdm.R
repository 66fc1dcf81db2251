# Rscript cdm.R DATA.csv Q.csv MODEL OUT.json: CDM's din or gdina with its defaults, on data in memory.
suppressMessages(library(CDM))
given <- commandArgs(trailingOnly = TRUE)
responses <- read.csv(given[1])
q <- as.matrix(read.csv(given[2])[, -1])

seconds <- c()
while (length(seconds) < 7 && sum(seconds) < 5) {
  started <- Sys.time()
  fit <- if (given[3] == "dina") din(responses, q, progress = FALSE) else gdina(responses, q, progress = FALSE)
  seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
}
jsonlite::write_json(list(seconds = min(seconds), log_likelihood = fit$loglike), given[4], digits = 4, auto_unbox = TRUE)
