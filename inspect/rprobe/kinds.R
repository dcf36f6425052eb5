# What a value is, found without dispatch. length(), names(), dim(), `[` and even is.numeric()
# call the user's methods, so only these functions touch a value that may have a class.

attribute <- function(x, name) attr(x, name, exact = TRUE)

bare <- function(x) {
  attributes(x) <- NULL
  x
}

type_name <- function(x) line(class(x)[[1]], 100)

has_class <- function(x, classes) any(classes %in% oldClass(x))

# unclass() wraps a long vector and does not copy it.
size <- function(x) if (is.object(x)) length(unclass(x)) else length(x)

# The elements at some positions, with no attributes.
elements <- function(x, at) bare(.subset(x, at))

# The names or levels at some positions. They may have a class too.
labels_at <- function(labels, at) if (typeof(labels) == "character") elements(labels, at)

kind_of <- function(x) {
  switch(typeof(x),
    "NULL" = "null",
    logical = , integer = , double = , complex = , character = , raw = {
      if (length(attribute(x, "dim")) > 1) "array" else "vector"
    },
    list = {
      if (has_class(x, "data.frame")) {
        "frame"
      } else if (is.object(x) && !has_class(x, c("list", "AsIs"))) {
        "record"
      } else {
        "list"
      }
    },
    expression = , pairlist = "list",
    closure = , builtin = , special = "function",
    symbol = , language = "code",
    environment = "environment",
    S4 = , object = if (is.environment(x)) "environment" else "slots",
    "opaque"
  )
}

# A reference class keeps its environment in a slot.
environment_in <- function(x) if (typeof(x) == "environment") x else attribute(x, ".xData")

slots_of <- function(x) {
  slots <- attributes(x)
  slots <- slots[!names(slots) %in% c("class", "S7_class", ".S3Class")]
  slots[vapply(slots, identical, NA, as.name("\001NULL\001"))] <- list(NULL) # how a slot holds NULL
  slots
}

row_count <- function(frame) .row_names_info(frame, 2L)

extents <- function(array) bare(attribute(array, "dim"))

address <- function(x) as.character(list(.Internal(address(x))))
