# The user's variables, each with a preview and a fingerprint.

most_variables <- 2000

# When time runs short the listing ends early, and the caller asks on from there.
list_variables <- function(request, deadline) {
  offset <- request[["offset"]]
  if (offset < 0) refuse("INVALID_INPUT", "offset is ", whole(offset), ". Give 0 or more.")
  names <- names_in(globalenv())
  if (nzchar(request[["filter"]])) { # only a filter finds a private name
    names <- in_order(setdiff(ls(envir = globalenv(), all.names = TRUE, sorted = FALSE), ".Random.seed"))
    names <- names[matches(names, request[["filter"]])]
  }
  wanted <- names[positions(length(names), offset, most_variables)]
  fields <- matrix("", 4, length(wanted), dimnames = list(c("name", "type", "preview", "fingerprint"), NULL))
  fields["name", ] <- line(wanted, 1000)
  done <- 0
  while (done < length(wanted) && (done == 0 || now() < deadline)) {
    done <- done + 1
    fields[-1, done] <- describe_variable(wanted[[done]])
  }
  list(variables = json_objects(fields[, seq_len(done), drop = FALSE]), total = length(names))
}

describe_variable <- function(name) {
  found <- obstacle(globalenv(), name)
  if (!is.null(found)) {
    return(c(found, show_obstacle(found), ""))
  }
  tryCatch(describe(value_in(globalenv(), name)), error = function(malformed) {
    x <- value_in(globalenv(), name)
    c(type_name(x), show_object(x), address(x))
  })
}

describe <- function(x) c(type_name(x), preview(x), fingerprint(x))
