# Simulates the tables in this folder and records R's answers on them:  Rscript make.R
# Needs mgcv, gam, rpart, earth and jsonlite. The tests need only the files that it writes.
suppressMessages({library(mgcv); library(rpart); library(earth); library(jsonlite)})
setwd(dirname(normalizePath(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))))
invisible(Sys.setlocale("LC_COLLATE", "C"))

RECORDED_ROWS <- 40  # Rows whose predictions are kept: enough to span the predictors, in small files.

# R fits the table as it is read back, so both sides see the same digits.
save_table <- function(table, name) {
  write.csv(table, name, row.names = FALSE, quote = FALSE)
  read.csv(name, stringsAsFactors = TRUE)
}
save_answers <- function(answers, name, packages) {
  versions <- sapply(packages, function(package) paste(package, packageVersion(package)), USE.NAMES = FALSE)
  answers$software <- c(paste("R", getRversion()), versions)
  write_json(answers, name, auto_unbox = TRUE, digits = I(9), pretty = TRUE)
}
plain <- function(values) I(as.vector(values))
rmse <- function(a, b) sqrt(mean((a - b)^2))

# Additive models: one table with a response of each family.
set.seed(1)
n <- 400
d <- data.frame(
  a = round(runif(n), 3), b = round(runif(n, -2, 2), 3), c = round(rnorm(n), 3), skewed = round(rlnorm(n), 3),
  year = sample(2001:2007, n, TRUE), group = sample(c("east", "north", "west"), n, TRUE),
  exposure = round(runif(n, 1, 5), 2)
)
eta <- with(d, sin(2 * pi * a) + (b^2 - 1.3) / 2 + 0.4 * c + c(east = -0.4, north = 0, west = 0.5)[group])
d$gappy <- replace(d$b, sample(n, 30), NA)
d$height <- round(eta + log(d$skewed) / 2 + cos(d$year - 2001) / 2 + rnorm(n, 0, 0.5), 3)
d$surface <- round(with(d, sin(3 * a) * b + a^2 + cos(b)) + rnorm(n, 0, 0.3), 3)
d$sick <- ifelse(runif(n) < plogis(1.5 * eta), "yes", "no")
d$count <- rpois(n, d$exposure * exp(eta / 2))
d <- save_table(d, "additive.csv")
d$sick <- as.integer(d$sick == "yes")

smooths <- function(...) paste0("s(", c(...), ", bs='cr', k=10)", collapse = " + ")
gam_case <- function(response, terms, family = gaussian()) {
  formula <- paste(response, "~", terms)
  model <- gam(as.formula(formula), data = d, family = family, method = "REML")
  stopifnot(model$outer.info$conv == "full convergence")
  used <- setdiff(seq_len(n), model$na.action)
  rows <- head(used, RECORDED_ROWS)
  report <- summary(model)
  link <- predict(model, d[rows, ], se.fit = TRUE)
  list(
    csv = "additive.csv", formula = formula, family = family$family, link = family$link, n_used = length(used),
    edf_total = sum(model$edf), deviance = deviance(model), null_deviance = model$null.deviance,
    deviance_explained = report$dev.expl, scale = model$sig2,
    terms = lapply(rownames(report$s.table), function(label) {
      list(label = label, edf = report$s.table[label, "edf"], p_value = report$s.table[label, "p-value"])
    }),
    parametric = lapply(rownames(report$p.table), function(name) {
      list(name = name, estimate = report$p.table[name, 1], se = report$p.table[name, 2])
    }),
    rows = plain(rows - 1), fitted = plain(family$linkinv(link$fit)), se_link = plain(link$se.fit)
  )
}
save_answers(list(cases = list(
  one_smooth = gam_case("height", smooths("a")),
  missing_values = gam_case("height", smooths("a", "gappy")),
  linear_and_factor = gam_case("height", paste(smooths("a", "b"), "+ s(year, bs='cr', k=7) + c + group")),
  skewed_predictor = gam_case("height", smooths("a", "b", "c", "skewed")),
  tensor = gam_case("surface", "te(a, b, bs='cr', k=5)"),
  interaction = gam_case("surface", paste(smooths("a", "b"), "+ ti(a, b, bs='cr', k=5)")),
  logit = gam_case("sick", paste(smooths("a", "b"), "+ c + group"), binomial()),
  probit = gam_case("sick", smooths("a", "b"), binomial("probit")),
  poisson = gam_case("count", paste(smooths("a", "b"), "+ c + group"), poisson()),
  poisson_offset = gam_case("count", paste(smooths("a", "b"), "+ group + offset(log(exposure))"), poisson())
)), "gam.json", "mgcv")

# Smoothing splines, on a predictor with ties. `lambda_raw` multiplies the integral of f''(x)^2 in the units of x.
set.seed(2)
n <- 150
curve <- data.frame(x = sample(seq(2, 58, by = 1.25), n, TRUE))
curve$y <- round(40 * sin(curve$x / 7) + rnorm(n, 0, 15), 2)
curve$w <- sample(1:30, n, TRUE)
curve$z <- round(curve$y / 10 + (curve$x - 30)^2 / 200 + sqrt(curve$w), 2)
curve$sick <- ifelse(runif(n) < plogis(2 * sin(curve$x / 9)), "yes", "no")
curve <- save_table(curve, "curve.csv")
rows <- seq_len(RECORDED_ROWS)
grid <- seq(-4, 64, by = 4)  # Past the data at both ends.
knots <- sort(unique(curve$x))
save_answers(list(
  gaussian = list(csv = "curve.csv", x = "x", y = "y", grid = grid, fits = lapply(c(5, 8, 12, 20), function(df) {
    model <- smooth.spline(curve$x, curve$y, df = df, all.knots = TRUE, control.spar = list(tol = 1e-10, eps = 1e-12))
    fitted <- predict(model, curve$x)$y
    list(
      df = model$df, lambda_raw = model$lambda * diff(range(curve$x))^3, rss = sum((curve$y - fitted)^2),
      fitted = plain(fitted), grid_fitted = plain(predict(model, grid)$y)
    )
  })),
  logistic = list(csv = "curve.csv", x = "x", y = "sick", rows = rows - 1, fits = lapply(10^(2:4), function(lambda) {
    model <- gam(
      sick == "yes" ~ s(x, bs = "cr", k = length(knots)), data = curve, knots = list(x = knots), family = binomial(),
      sp = lambda, control = gam.control(scalePenalty = FALSE, epsilon = 1e-12)
    )
    list(
      lambda_raw = lambda, df = sum(model$edf), deviance = deviance(model), fitted = plain(fitted(model)[rows]),
      se_link = plain(predict(model, se.fit = TRUE)$se.fit[rows])
    )
  }))
), "spline.json", "mgcv")

# Trees and MARS, on Friedman's first problem with two predictors that have no effect.
set.seed(3)
friedman <- function(n) {
  x <- matrix(round(runif(n * 7), 4), n, dimnames = list(NULL, paste0("x", 1:7)))
  truth <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
  data.frame(x, y = round(truth + rnorm(n), 3))
}
train <- save_table(friedman(400), "friedman_train.csv")
test <- save_table(friedman(400), "friedman_test.csv")
grow <- function(...) rpart(y ~ ., train, control = rpart.control(cp = 0, minsplit = 20, minbucket = 7, ...))
full <- grow(xval = 10)
pruned <- prune(full, cp = full$cptable[which.min(full$cptable[, "xerror"]), "CP"])
save_answers(list(
  depth3 = list(test_predictions = plain(predict(grow(maxdepth = 3, xval = 0), test)[1:200])),
  cv_pruned = list(test_rmse = rmse(predict(pruned, test), test$y))
), "tree.json", "rpart")
save_answers(list(fits = lapply(1:2, function(degree) {
  model <- earth(y ~ ., data = train, degree = degree, nk = 61)
  list(degree = degree, test_rmse = rmse(predict(model, test), test$y))
})), "mars.json", "earth")

# Backfitting with smoothing splines. This comes last, since the gam package has its own s().
s <- gam::s
formula <- "z ~ s(x, 4) + s(w, 4)"
control <- gam::gam.control(epsilon = 1e-10, bf.epsilon = 1e-10, bf.maxit = 500)
model <- gam::gam(as.formula(formula), data = curve, control = control)
save_answers(list(
  csv = "curve.csv", formula = formula, deviance = deviance(model), rows = rows - 1, fitted = plain(fitted(model)[rows])
), "backfit.json", "gam")
