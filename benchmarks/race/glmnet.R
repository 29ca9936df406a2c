# Runs glmnet for the race: Rscript glmnet.R FOLDER. Prints as contestant.py does.
suppressMessages({library(glmnet); library(doMC)})
folder <- commandArgs(TRUE)[1]
job <- jsonlite::fromJSON(file.path(folder, "job.json"))
workload <- job$workload
numbers <- function(name) {
  path <- file.path(folder, paste0(name, ".bin"))
  readBin(path, "double", file.size(path) / 8)
}
factors <- workload$design == "factors"
x <- if (factors) {
  Matrix::sparseMatrix(i = numbers("indices"), p = numbers("starts"), x = numbers("cells"), index1 = FALSE)
} else {
  matrix(numbers("x"), workload$rows)
}
y <- switch(workload$family,
  cox = survival::Surv(numbers("y"), numbers("status")), multinomial = factor(numbers("y")), numbers("y"))
offset <- if (factors) numbers("offset")
lambdas <- numbers("lambdas")
family <- sub("normal", "gaussian", workload$family)
registerDoMC(parallel::detectCores())

run <- function(...) {
  if (job$n_folds == 0) {
    return(glmnet(x, y, family = family, alpha = workload$alpha, lambda = lambdas, offset = offset,
                  standardize = FALSE, ...))
  }
  cv.glmnet(x, y, family = family, alpha = workload$alpha, lambda = lambdas, offset = offset, standardize = FALSE,
            foldid = numbers("order") %% job$n_folds + 1, parallel = TRUE, ...)$glmnet.fit
}
times <- c()
while (length(times) < 7 && sum(times) < 1.2) {
  times <- c(times, system.time(fit <- suppressWarnings(run()), gcFirst = TRUE)[["elapsed"]])
}
peak <- gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))
parts <- if (is.list(fit$beta)) fit$beta else list(fit$beta)
intercepts <- if (is.null(fit$a0)) matrix(0, 1, length(fit$lambda)) else matrix(fit$a0, length(parts))
stacked <- do.call(rbind, lapply(seq_along(parts), function(k) rbind(intercepts[k, ], as.matrix(parts[[k]]))))
writeBin(as.vector(stacked), file.path(folder, "glmnet.bin"))
cat(min(times), length(parts), peak, "\n")
