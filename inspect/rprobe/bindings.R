# Reading an environment without forcing a promise or calling an active binding, as get() would.

names_in <- function(home) {
  names <- ls(envir = home, sorted = FALSE)
  in_order(names[!startsWith(names, "_")])
}

is_bound <- function(home, name) nzchar(name) && exists(name, envir = home, inherits = FALSE)

# NULL if the binding has a value that is safe to get, and else what stands in its place.
obstacle <- function(home, name) {
  if (bindingIsActive(name, home)) {
    return("active binding")
  }
  # substitute() shows no promise of the global environment. This is how lazy loading reads one.
  cell <- .Internal(getVarsFromFrame(name, home, FALSE))
  found <- switch(.Internal(typeof(cell[[1]])),
    promise = if (!is_forced(cell)) "promise",
    symbol = if (identical(cell[[1]], quote(expr = ))) "missing argument"
  )
  cell[1] <- list(NULL) # a reference left behind would make the user's next change copy the value
  found
}

value_in <- function(home, name) .subset2(home, name)

# Only serialization tells: a promise loses its environment when it is forced, and the flags that
# say so are on the seventh line. The connection hands each line to an active binding, which
# stops the writing there, ahead of a value of any size.
is_forced <- function(cell) {
  has_environment <- 1024L
  reading <- TRUE
  makeActiveBinding("written", function(lines = NULL) {
    if (reading && length(lines) == 7) invokeRestart("found", as.integer(lines[[7]]))
  }, environment())
  connection <- textConnection("written", "w", local = TRUE)
  on.exit({
    reading <- FALSE
    close(connection)
  })
  flags <- withRestarts(serialize(cell, connection, ascii = TRUE, version = 2), found = identity)
  bitwAnd(flags, has_environment) == 0
}

show_obstacle <- function(found) {
  switch(found,
    promise = "<promise, not yet evaluated>",
    "active binding" = "<active binding, not called>",
    "<missing argument>"
  )
}

show_binding <- function(name, home, room) {
  found <- obstacle(home, name)
  if (is.null(found)) preview(value_in(home, name), room) else show_obstacle(found)
}
