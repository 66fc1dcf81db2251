# Stores R's Mantel-Haenszel results on the complete rows of simulated.csv in mantel.json.
# Run it in this folder: Rscript make_mantel.R. It needs the package jsonlite.
data <- na.omit(read.csv("simulated.csv"))
scores <- data[, -(1:2)]
total <- rowSums(scores)
usable <- ave(total, total, FUN = length) > 1

tests <- lapply(scores[usable, 1:4], function(x) {
  mantelhaen.test(factor(data$group[usable]), factor(x, 1:0), total[usable], correct = FALSE)
})
# Base R lacks Mantel's test for ratings. It is the stratified covariance of group and score.
mantel <- sapply(scores, function(x) {
  parts <- sapply(split(data.frame(x, g = data$group)[usable, ], total[usable]), function(s) {
    (nrow(s) - 1) * c(cov(s$x, s$g), var(s$x) * var(s$g))
  })
  sum(parts[1, ])^2 / sum(parts[2, ])
})
stopifnot(all.equal(unname(mantel[1:4]), unname(sapply(tests, `[[`, "statistic"))))

jsonlite::write_json(list(
  source = paste(R.version.string, "on simulated data"),
  chi_square = unname(mantel),
  log_odds = unname(log(sapply(tests, `[[`, "estimate"))),
  holm = unname(p.adjust(pchisq(mantel, 1, lower.tail = FALSE), "holm"))
), "mantel.json", digits = 9, auto_unbox = TRUE, pretty = TRUE)
