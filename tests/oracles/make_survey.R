# Errors under a cluster design, a simple one and JK1, by the survey package. Run from this folder.
library(survey)
pupils <- read.csv("../../src/ogive/examples/simulated-schools.csv")
pupils$y <- rowSums(pupils[grep("^m", names(pupils))]) + pupils$school / 100
pupils$reached <- 100 * (pupils$y >= 10)

figures <- function(design, name) {
  by_sex <- svyby(~y, ~sex, design, svymean, covmat = TRUE)
  fit <- svyglm(y ~ ses + sex, design)
  median <- svyquantile(~y, design, 0.5, df = Inf)
  found <- list(
    "all,mean" = svymean(~y, design),
    "all,percent_10_or_more" = svymean(~reached, design),
    "all,p50" = median,
    "girl,mean" = svymean(~y, subset(design, sex == "girl")),
    "girl - boy,mean_difference" = svycontrast(by_sex, c(-1, 1)),
    "all,coefficient_ses" = svycontrast(fit, c(0, 1, 0))
  )
  cat(sprintf("%s,%s,%.8f,%.8f\n", name, names(found), sapply(found, coef), sapply(found, SE)), sep = "")
}

sink("survey.csv")
cat("design,group,statistic,estimate,se\n")
clustered <- svydesign(~school, weights = ~TOTWGT, data = pupils)
figures(clustered, "clusters")
figures(svydesign(~1, weights = ~TOTWGT, data = pupils), "simple")
figures(as.svrepdesign(clustered, "JK1", mse = TRUE), "jk1")
sink()
