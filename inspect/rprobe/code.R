# Calls and functions as source text.

# do.call() leaves whole data sets in a call, and deparse() would read them all, heeding no time
# limit. This keeps at most a number of nodes, and puts its type in the place of each large value.
pruned <- function(code, nodes) {
  prune <- function(node, depth) {
    nodes <<- nodes - 1
    if (!typeof(node) %in% c("language", "pairlist")) {
      return(if (is_literal(node)) node else as.name(paste0("<", type_name(node), ">")))
    }
    if (depth > 200) {
      return(quote(...))
    }
    parts <- as.vector(unclass(node), "list")
    for (i in seq_along(parts)) {
      if (nodes < 0 && is.call(node) && i > 3) {
        parts <- c(first(parts, i - 1), quote(...))
        break
      }
      if (!is.name(parts[[i]])) parts[i] <- list(if (nodes < 0) quote(...) else prune(parts[[i]], depth + 1))
    }
    if (is.call(node)) as.call(parts) else as.pairlist(parts)
  }
  prune(code, 0)
}

is_literal <- function(node) {
  if (is.null(node) || is.name(node)) {
    return(TRUE)
  }
  is.atomic(node) && is.null(attributes(node)) && length(node) <= 20 &&
    (!is.character(node) || all(nchar(node, "bytes") <= text_room, na.rm = TRUE))
}

# backtick is given because its default is found by dispatch.
source_lines <- function(code, room) {
  if (is.name(code)) {
    return(as.character(code))
  }
  deparse(pruned(code, room), width.cutoff = 100L, backtick = TRUE, control = "keepInteger", nlines = room %/% 2)
}

show_code <- function(code, room) {
  line(paste(sub("^ +", "", start_of(source_lines(code, room), room + 1)), collapse = " "), room)
}

definition_of <- function(x) {
  call("function", formals(if (is.primitive(x)) args(x) %or% function(...) NULL else x), body(x))
}

signature_of <- function(x, room) {
  head <- definition_of(x)
  head[3] <- list(NULL)
  sub(" NULL$", "", show_code(head, room + 5))
}
