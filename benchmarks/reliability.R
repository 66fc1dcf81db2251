# Rscript reliability.R DATA.csv OUT.json: two replications of the reliability study in TAM.
# The original calibration is not timed.
suppressMessages(library(TAM))
paths <- commandArgs(trailingOnly = TRUE)
original <- tam.mml(read.csv(paths[1]), verbose = FALSE)
wle <- tam.wle(original, progress = FALSE)$theta

replicate_once <- function() {
  complete <- apply(original$AXsi, 1, function(steps) {
    logits <- outer(wle, seq_along(steps) - 1) + rep(steps, each = length(wle))
    max.col(logits - log(-log(runif(length(logits)))), "first") - 1
  })
  refit <- tam.mml(complete, xsi.fixed = original$xsi.fixed.estimated, beta.fixed = cbind(1, 1, 0),
                   variance.fixed = cbind(1, 1, original$variance), verbose = FALSE)
  tam.wle(refit, WLE = FALSE, progress = FALSE)
  tam.wle(refit, progress = FALSE)$WLE.rel[1]
}
seconds <- replicate(7, system.time(replicate(2, replicate_once()))[["elapsed"]])
jsonlite::write_json(list(seconds = min(seconds), reliability = replicate_once()), paths[2], auto_unbox = TRUE)
