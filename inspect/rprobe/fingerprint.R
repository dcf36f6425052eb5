# A short text that changes when a value does: exact for small values, sampled for large.

exact_items <- 256
sampled_items <- 32
exact_text <- 4096
deepest <- 8

fingerprint <- function(x) {
  budget <- new.env(parent = emptyenv())
  budget$visits <- 120
  bytes <- as.integer(serialize(digest(x, 0, budget), NULL, version = 2))
  at <- as.double(seq_along(bytes))
  weights <- (((at * at) %% 16777213) * 48271 + at * 16807) %% 16777213
  whole(sum(bytes * weights))
}

spread <- function(length, most) {
  if (length <= most) seq_len(length) else round(seq.int(1, length, length.out = sampled_items))
}

# Reduces a value to bare vectors and lists, within the budget.
digest <- function(x, depth, budget) {
  budget$visits <- budget$visits - 1
  if (budget$visits < 0 || depth > deepest) {
    return(address(x))
  }
  contents <- switch(kind_of(x),
    null = NULL,
    vector = , array = digest_vector(x),
    frame = , record = , list = digest_items(x, depth, budget),
    environment = digest_environment(environment_in(x), depth, budget),
    "function" = list(address(x), address(body(x))),
    code = show_code(x, 1000),
    slots = NULL,
    address(x)
  )
  if (is.function(x) || is.null(attributes(x))) {
    return(contents)
  }
  held <- attributes(x)
  held[c("S7_class", ".internal.selfref")] <- NULL # no part of the value
  if (has_class(x, "data.frame")) held["row.names"] <- list(.row_names_info(x, 0L)) # as stored, not made afresh
  list(contents, names(held), digest_items(held, depth, budget))
}

digest_vector <- function(x) {
  length <- size(x)
  values <- elements(x, spread(length, exact_items))
  if (is.character(values)) {
    values <- list(nchar(values, "bytes"), start_of(values, exact_text %/% max(length(values), 1) + 64))
  }
  list(length, values, if (length > exact_items) address(x))
}

digest_items <- function(x, depth, budget) {
  length <- size(x)
  at <- spread(length, exact_items)
  found <- vector("list", length(at))
  for (i in seq_along(at)) found[i] <- list(digest(.subset2(x, at[[i]]), depth + 1, budget))
  list(length, found, if (length > exact_items) address(x))
}

# R cannot sample an environment, so a large one is only counted, which is quick.
digest_environment <- function(home, depth, budget) {
  id <- address(home)
  if (id %in% budget$seen || identical(home, globalenv()) || isNamespace(home)) {
    return(id)
  }
  budget$seen <- c(budget$seen, id)
  length <- if (is.object(home)) length(ls(envir = home, sorted = FALSE)) else length(home)
  if (length > exact_items) {
    return(list(id, length))
  }
  names <- in_order(ls(envir = home, all.names = TRUE, sorted = FALSE)) # R6 hides its private fields
  found <- vector("list", length(names))
  for (i in seq_along(names)) {
    found[i] <- list(obstacle(home, names[[i]]) %or% digest_member(value_in(home, names[[i]]), depth, budget))
  }
  list(id, names, found)
}

# Methods are many and do not change.
digest_member <- function(x, depth, budget) if (is.function(x)) address(x) else digest(x, depth + 1, budget)
