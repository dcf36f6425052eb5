# A variable's path: a name, then $, @ and literal subscripts. It is parsed, and never evaluated.

longest_path <- 1000

# Returns the value first in a list, since it may be the empty symbol. If a position in the path
# has a name, `named` is the path with names instead: they tell what the value is, and if it is a credential.
resolve <- function(path) {
  if (nchar(path) > longest_path) refuse_path(path, "it is over 1000 characters long")
  if (!nzchar(trimws(path))) refuse_path(path, "it is empty")
  if (is_bound(globalenv(), path)) { # as listed, even if it would need backticks
    return(follow(as.name(path)))
  }
  code <- tryCatch(str2lang(path), error = function(error) refuse_path(path, "it does not parse"))
  check_path(code, path)
  follow(code)
}

refuse_path <- function(path, reason) {
  refuse(
    "INVALID_INPUT", "'", line(path, 100), "' is not a variable's path: ", reason, ". Nothing is evaluated:",
    " give a name, then $, @ and literal subscripts, as in df$price, x[[2]] or fit@coef."
  )
}

check_path <- function(code, path) {
  while (!is.name(code)) {
    if (!is.call(code)) refuse_path(path, "it does not start with a name")
    operator <- if (is.name(code[[1]])) as.character(code[[1]]) else ""
    if (!operator %in% c("$", "@", "[[", "[")) refuse_path(path, "it has a call or an operator")
    if (length(code) != 3) refuse_path(path, "a step takes one subscript; use offset, limit and columns for more")
    if (!is_key(code[[3]], operator)) refuse_path(path, "a subscript must be a string or a whole number from 1")
    code <- code[[2]]
  }
}

is_key <- function(key, operator) {
  if (operator %in% c("$", "@")) {
    return(is.name(key) || is.character(key))
  }
  (is.character(key) && !is.na(key)) || (is.numeric(key) && is.finite(key) && key >= 1 && key == floor(key))
}

follow <- function(code) {
  if (is.name(code)) {
    return(variable(as.character(code)))
  }
  x <- follow(code[[2]])
  found <- step_into(x, code)
  named <- as.call(c(list(code[[1]], x$named %or% code[[2]]), found$key %or% list(code[[3]])))
  c(found[1], if (!identical(named, code)) list(named = named))
}

step_into <- function(x, code) {
  key <- if (is.name(code[[3]])) as.character(code[[3]]) else code[[3]]
  parent <- show_code(code[[2]], 200)
  kind <- kind_of(x[[1]])
  if (identical(code[[1]], quote(`@`)) || kind == "slots") {
    return(item_of(slots_of(x[[1]]), key, parent, "slot"))
  }
  switch(kind,
    environment = member_of(environment_in(x[[1]]), key, parent),
    frame = item_of(x[[1]], key, parent, "column"),
    list = , record = , vector = , array = item_of(x[[1]], key, parent, "item"),
    refuse(
      "UNSUPPORTED", parent, " is of type ", type_name(x[[1]]), ", whose subscripts are not followed. Inspect it whole."
    )
  )
}

variable <- function(name) {
  if (!is_bound(globalenv(), name)) {
    refuse(
      "NOT_FOUND", "Variable '", line(name, 200), "' not found in kernel namespace.",
      suggest(name, names_in(globalenv()), " List the variables to see what there is.")
    )
  }
  bound_value(globalenv(), name, line(name, 200))
}

bound_value <- function(home, name, path) {
  found <- obstacle(home, name)
  if (identical(found, "missing argument")) refuse("NOT_FOUND", path, " is an argument that was not given.")
  if (!is.null(found)) {
    refuse(
      "UNSUPPORTED", path, " is ", if (found == "promise") "an unevaluated promise" else "an active binding",
      ", and looking runs no such code. Assign its value to a variable in a cell, and inspect that."
    )
  }
  list(value_in(home, name))
}

member_of <- function(home, key, parent) {
  if (!is.character(key)) refuse("INVALID_INPUT", parent, " takes a name as its subscript, not ", whole(key), ".")
  if (!is_bound(home, key)) refuse_key(key, names_in(home), parent, "member")
  bound_value(home, key, paste0(parent, "$", line(key, 100)))
}

refuse_key <- function(key, names, parent, noun) {
  hint <- suggest(key, names, paste0(" Inspect it to see its ", noun, "s."))
  refuse("NOT_FOUND", parent, " has no ", noun, " ", quoted(key, 100), ".", hint)
}

item_of <- function(x, key, parent, noun) {
  at <- key
  if (is.character(key)) {
    names <- bare(names_of(x)) %or% character()
    at <- which(names == key)[1]
    if (is.na(at)) refuse_key(key, names, parent, noun)
  } else if (at > size(x)) {
    refuse("NOT_FOUND", parent, " has ", count(size(x), noun), ", so none at ", whole(at), ".")
  }
  name <- if (is.numeric(key)) own_name(x, at) %or% own_subscripts(x, at)
  if (!is.atomic(x)) {
    return(list(.subset2(x, at), key = name))
  }
  value <- elements(x, at)
  if (traits_of(x)$form != "plain") {
    held <- attributes(x)
    attributes(value) <- held[names(held) %in% c("levels", "tzone", "units", "class")]
  }
  list(value, key = name)
}

# The name that leads to a position, if one does.
own_name <- function(x, at) {
  name <- labels_at(names_of(x), at)
  if (length(name) && is_literal(name) && !name %in% c("", NA) && match(name, bare(names_of(x))) == at) name
}

# A position in a labelled matrix or array, as one subscript for each axis.
own_subscripts <- function(x, at) {
  if (length(extents(x)) < 2 || !length(labelled_axes(x))) {
    return(NULL)
  }
  place <- as.double(arrayInd(at, as.double(extents(x))))
  lapply(seq_along(place), function(axis) {
    label <- labels_at(.subset2(attribute(x, "dimnames"), axis), place[[axis]])
    if (length(label) && is_literal(label) && !label %in% c("", NA)) label else place[[axis]]
  })
}
