# Simulates skills.csv and skills.q.csv, and stores what CDM makes of them in cdm.json.
# Run it in this folder: Rscript make_cdm.R. It needs the packages CDM and jsonlite.
suppressMessages(library(CDM))
set.seed(20270102)

n <- 800
q <- rbind(diag(3), diag(3), diag(3), c(1, 1, 0), c(0, 1, 1), c(1, 0, 1), c(1, 1, 0))
colnames(q) <- c("a", "b", "c")
mastery <- matrix(rlogis(3 * n) < rnorm(n), n)
share <- t(t(mastery %*% t(q)) / rowSums(q))
scores <- 1 * (runif(length(share)) < 0.2 + 0.6 * share^1.5)
scores[runif(length(scores)) < 0.05] <- NA
colnames(scores) <- sprintf("q%d", seq_len(nrow(q)))
write.csv(scores, "skills.csv", row.names = FALSE, na = "", quote = FALSE)
write.csv(data.frame(item = colnames(scores), q), "skills.q.csv", row.names = FALSE, quote = FALSE)

record <- function(rule, link = "identity") {
  fit <- gdina(scores, q, rule = rule, linkfct = link, method = "ML", reduced.skillspace = FALSE,
               conv.crit = 1e-8, dev.crit = 1e-8, maxit = 20000, progress = FALSE, calc.se = FALSE)
  by_item <- split(fit$probitem$prob, fit$probitem$itemno)
  list(log_likelihood = fit$loglike, parameters = fit$Npars, rmsea = unname(fit$itemfit.rmsea),
       guess = unname(sapply(by_item, head, 1)), slip = unname(1 - sapply(by_item, tail, 1)))
}
jsonlite::write_json(list(
  source = paste("CDM", packageVersion("CDM"), "on simulated data"),
  dina = record("DINA"), dino = record("DINO"), gdina = record("GDINA"),
  acdm = record("ACDM"), llm = record("ACDM", "logit"), rrum = record("ACDM", "log")
), "cdm.json", digits = 7, auto_unbox = TRUE, pretty = TRUE)
