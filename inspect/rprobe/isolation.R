# Keeping our work, and the library code that it calls, out of the user's session.

now <- function() proc.time()[[3]]

quietly <- function(work) suppressMessages(suppressWarnings(work))

# Signals "overrun" if work is not done by the deadline. R checks the limit between steps of
# R code, so one long call of native code runs to its end.
until <- function(deadline, work) {
  limited <- function() {
    on.exit(setTimeLimit())
    setTimeLimit(elapsed = max(deadline - now(), 0.01), transient = TRUE)
    work
  }
  tryCatch(limited(), error = function(error) {
    # The limit's own error has no class, and its text is translated.
    if (now() >= deadline - 0.01) class(error) <- c("overrun", "condition")
    stop(error)
  })
}

keeping_random_state <- function(work) {
  home <- globalenv()
  seed <- home[[".Random.seed"]]
  on.exit(if (!identical(seed, home[[".Random.seed"]])) {
    if (is.null(seed)) rm(".Random.seed", envir = home) else home[[".Random.seed"]] <- seed
  })
  work
}
