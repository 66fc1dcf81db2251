# Simulates booklets.csv and stores psychotools' CML results on it in psychotools.json.
# Run it in this folder: Rscript make_psychotools.R. It needs the package psychotools.
suppressMessages(library(psychotools))
set.seed(20270103)

n <- 600
theta <- rnorm(n, 0.2, 1.2)
respond <- function(top) {
  steps <- rnorm(1, 0, 0.7) + if (top > 1) seq(-0.8, 0.8, length.out = top) else 0
  logits <- outer(theta, 0:top) - rep(c(0, cumsum(steps)), each = n)
  max.col(logits - log(-log(runif(length(logits)))), "first") - 1
}
scores <- cbind(sapply(rep(1, 12), respond), sapply(rep(3, 12), respond))
colnames(scores) <- c(sprintf("d%d", 1:12), sprintf("r%d", 1:12))
scores[outer(1:n %% 3, 1:24 %% 3, "==")] <- NA
# psychotools 0.7 goes wrong on polytomous booklets that are all of one length.
scores[1:n %% 3 == 0, c(1, 13)] <- NA
write.csv(scores, "booklets.csv", row.names = FALSE, na = "", quote = FALSE)

numbers <- function(values) paste0("[", paste(sprintf("%.7f", values), collapse = ", "), "]")
record <- function(name, fit, columns) {
  steps <- threshpar(fit, type = "mode", relative = FALSE, vcov = FALSE)
  if (inherits(fit, "pcmodel")) {  # threshpar garbles a partial credit model with 0/1 items
    sums <- split(c(0, coef(fit)), rep(seq_along(fit$categories), lengths(fit$categories)))
    steps <- lapply(sums, function(own) diff(c(0, own)))
  }
  centred <- unlist(steps) - mean(sapply(steps, mean))
  errors <- sqrt(diag(vcov(itempar(fit))))
  sprintf(' "%s": {"items": "%s", "log_likelihood": %.6f,\n  "steps": %s,\n  "se": %s}',
          name, columns, logLik(fit), numbers(centred), numbers(errors))
}
tight <- list(reltol = 1e-14, maxit = 2000)
fit <- function(model, data) do.call(model, c(list(data), tight))
parts <- c(
  record("dichotomous", fit(raschmodel, scores[, 1:12]), "d*"),
  record("rsm", fit(rsmodel, scores[, 13:24]), "r*"),
  record("pcm", fit(pcmodel, scores), "*")
)
high <- rowSums(scores[, 1:12], na.rm = TRUE) > 4
apart <- logLik(fit(raschmodel, scores[high, 1:12])) + logLik(fit(raschmodel, scores[!high, 1:12]))
source <- sprintf(' "source": "psychotools %s on simulated data"', packageVersion("psychotools"))
andersen <- sprintf(' "andersen": %.5f', 2 * (apart - logLik(fit(raschmodel, scores[, 1:12]))))
writeLines(c("{", paste(c(source, parts, andersen), collapse = ",\n"), "}"), "psychotools.json")
