# A simulated test that mixes four models, fitted by mirt: its tables, curves and scores.
# From the project's root: Rscript tests/oracles/make_mirt_bank.R
library(mirt)
set.seed(1)
theta <- rnorm(1500)
a <- c(1.2, 0.8, 1.5, 1.9, 1.1, 1.4, 0.9)
right <- simdata(a[1:3], c(0.5, -0.4, -0.8), itemtype = "dich", guess = c(0, 0, 0.2), Theta = matrix(theta))
graded <- simdata(a[4:5], rbind(c(2, 0.3, -1.5), c(1, -1, NA)), itemtype = "graded", Theta = matrix(theta))
partial <- simdata(a[6:7], rbind(c(0, 1, 0.2, -1), c(0, -0.8, 0.5, NA)), itemtype = "gpcm", Theta = matrix(theta))
data <- cbind(right, graded, partial)
colnames(data) <- paste0("q", 1:7)
types <- c("2PL", "2PL", "3PL", "graded", "graded", "gpcm", "gpcm")
fit <- mirt(data, 1, types, verbose = FALSE)

save <- function(table, name, ...) write.csv(table, file.path("tests/oracles/mirt_bank", name), ...)
save(coef(fit, simplify = TRUE)$items, "intercepts.csv")
save(coef(fit, simplify = TRUE), "whole.csv")
save(data.frame(coef(fit, simplify = TRUE, IRTpars = TRUE)$items, itemtype = types), "difficulties.csv")
nodes <- seq(-3, 3, 1.5)
save(cbind(theta = nodes, probtrace(fit, matrix(nodes))), "curves.csv", row.names = FALSE)
eap <- fscores(fit, quadpts = 161, theta_lim = c(-8, 8))[1:25]
save(cbind(data[1:25, ], eap), "persons.csv", row.names = FALSE)
