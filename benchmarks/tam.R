# Rscript tam.R DATA.csv OUT.json: TAM's MML + WLE with its defaults, on data already in memory.
suppressMessages(library(TAM))
paths <- commandArgs(trailingOnly = TRUE)
responses <- read.csv(paths[1])

seconds <- c()
while (length(seconds) < 7 && sum(seconds) < 5) {
  started <- Sys.time()
  fit <- tam.mml(responses, verbose = FALSE)
  tam.wle(fit, progress = FALSE)
  seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
}

top <- apply(responses, 2, max, na.rm = TRUE)
steps <- lapply(seq_along(top), function(i) -diff(c(0, fit$AXsi[i, 1 + seq_len(top[i])])))
centred <- unlist(steps) - mean(sapply(steps, mean))
jsonlite::write_json(list(seconds = min(seconds), steps = centred), paths[2], digits = 8, auto_unbox = TRUE)
