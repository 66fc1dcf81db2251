# Rscript mirt.R DATA.csv OUT.json MODEL: mirt's MML + EAP with its defaults, on data in memory.
# Guesses get Ogive's prior, so that both maximise the same function.
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
responses <- read.csv(arguments[1])
type <- c("2pl" = "2PL", "3pl" = "3PL", gpcm = "gpcm", grm = "graded")[[arguments[3]]]

model <- 1
if (type == "3PL") {
  model <- sprintf("F = 1-%1$d\nPRIOR = (1-%1$d, g, norm, -1.4, 0.5)", ncol(responses))
}

started <- Sys.time()
fit <- mirt(responses, model, type, verbose = FALSE)
scores <- fscores(fit, full.scores.SE = TRUE)
seconds <- as.numeric(Sys.time() - started, units = "secs")

items <- as.data.frame(coef(fit, simplify = TRUE)$items)
jsonlite::write_json(
  list(seconds = seconds, log_likelihood = extract.mirt(fit, "logLik"), items = items),
  arguments[2], digits = 10, auto_unbox = TRUE
)
