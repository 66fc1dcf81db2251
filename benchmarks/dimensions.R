# Rscript dimensions.R DATA.csv OUT.json PEER COUNT: a Rasch model of COUNT correlated dimensions,
# each of as many consecutive items, with the persons' EAPs, on data in memory.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[3], character.only = TRUE))
responses <- read.csv(arguments[1])
count <- as.integer(arguments[4])
q <- diag(count)[rep(seq_len(count), each = ncol(responses) / count), ]
colnames(q) <- paste0("F", seq_len(count))

started <- Sys.time()
if (arguments[3] == "mirt") {
  model <- mirt.model(q, COV = matrix(TRUE, count, count))
  fit <- mirt(responses, model, "Rasch", verbose = FALSE)
  scores <- fscores(fit, full.scores.SE = TRUE)
  estimates <- coef(fit, simplify = TRUE)
  found <- list(steps = -estimates$items[, "d"], covariance = estimates$cov)
} else {
  fit <- tam.mml(responses, Q = q, control = list(snodes = 2000), verbose = FALSE)
  found <- list(steps = fit$xsi$xsi, covariance = fit$variance)
}
found$seconds <- as.numeric(Sys.time() - started, units = "secs")
jsonlite::write_json(found, arguments[2], digits = 10, auto_unbox = TRUE)
