# Simulates simulated.csv and stores what TAM makes of it in tam.json.
# Run it in this folder: Rscript make_tam.R. It needs the packages TAM and jsonlite.
suppressMessages(library(TAM))
set.seed(20270102)

n <- 500
group <- rep(1:2, each = n / 2)
theta <- rnorm(n, c(-0.2, 0.5)[group], c(1, 1.4)[group])
tops <- c(rep(1, 4), 2, 2, 3, rep(3, 5))
scores <- sapply(seq_along(tops), function(i) {
  steps <- rnorm(1, 0, 0.7) + if (tops[i] > 1) seq(-0.9, 0.9, length.out = tops[i]) else 0
  logits <- outer(theta, 0:tops[i]) - rep(c(0, cumsum(steps)), each = n)
  max.col(logits - log(-log(runif(length(logits)))), "first") - 1
})
colnames(scores) <- sprintf("q%d", seq_along(tops))
scores[runif(length(scores)) < 0.08] <- NA
weight <- round(runif(n, 0.3, 3), 2)
write.csv(data.frame(group, weight, scores), "simulated.csv", row.names = FALSE, na = "", quote = FALSE)

control <- list(nodes = seq(-10, 10, length.out = 201), conv = 1e-9, convD = 1e-9, convM = 1e-9,
                maxiter = 20000, Msteps = 10, progress = FALSE)

# Masters' steps, moved so that the item measures average 0 unless anchors fix the origin.
record <- function(resp, ..., centre = TRUE) {
  fit <- tam.mml(resp, ..., control = control, verbose = FALSE)
  top <- apply(resp, 2, max, na.rm = TRUE)
  steps <- lapply(seq_along(top), function(i) -diff(c(0, fit$AXsi[i, 1 + seq_len(top[i])])))
  shift <- if (centre) mean(sapply(steps, mean)) else 0
  wle <- tam.wle(fit, progress = FALSE, conv = 1e-9, Msteps = 100)
  first <- 1:25
  list(
    items = colnames(resp), steps = unlist(steps) - shift, deviance = fit$deviance,
    means = I(as.vector(fit$beta) - shift * (fit$G > 1 | seq_along(fit$beta) == 1)),
    variances = I(as.vector(if (fit$G > 1) tapply(fit$variance, fit$group, mean) else fit$variance)),
    wle = wle$theta[first] - shift, wle_se = wle$error[first],
    eap = fit$person$EAP[first] - shift, eap_se = fit$person$SD.EAP[first]
  )
}

results <- list(
  source = paste("TAM", packageVersion("TAM"), "on simulated data"),
  pcm = record(scores),
  dichotomous = record(scores[, 1:4]),
  rsm = record(scores[, 7:12], irtmodel = "RSM"),
  groups = record(scores, group = group),
  weights = record(scores, pweights = weight),
  anchors = record(scores, xsi.fixed = cbind(c(1, 2, 5, 6), c(0.5, -0.3, -1, 1)), centre = FALSE),
  variance = record(scores, variance.fixed = cbind(1, 1, 0.8))
)

# Drawn last, so that the responses above do not depend on them.
age <- round(12 + 1.5 * (theta + rnorm(n)), 1)
region <- sample(c("east", "north", "west"), n, TRUE)
write.csv(data.frame(age, region), "simulated-fields.csv", row.names = FALSE, quote = FALSE)
results$regression <- record(scores, Y = cbind(age - 12, region == "north", region == "west"))

# One replication of the reliability study: complete responses from the WLEs, all anchored.
original <- tam.mml(scores, control = control, verbose = FALSE)
wle <- tam.wle(original, progress = FALSE, conv = 1e-9, Msteps = 100)$theta
complete <- sapply(seq_along(tops), function(i) {
  logits <- outer(wle, 0:tops[i]) + rep(original$AXsi[i, 1 + 0:tops[i]], each = n)
  max.col(logits - log(-log(runif(length(logits)))), "first") - 1
})
refit <- tam.mml(complete, xsi.fixed = original$xsi.fixed.estimated, beta.fixed = cbind(1, 1, 0),
                 variance.fixed = cbind(1, 1, original$variance), control = control, verbose = FALSE)
recovered <- tam.wle(refit, progress = FALSE, conv = 1e-9, Msteps = 100)
results$refit <- list(
  responses = apply(complete, 1, paste, collapse = ""), deviance = refit$deviance,
  wle = recovered$theta[1:25], wle_se = recovered$error[1:25], eap = refit$person$EAP[1:25],
  wle_reliability = recovered$WLE.rel[1], eap_reliability = refit$EAP.rel
)
jsonlite::write_json(results, "tam.json", digits = 7, auto_unbox = TRUE, pretty = TRUE)
