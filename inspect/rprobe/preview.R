# One line about a value, with work that is bounded by the room for it.

preview <- function(x, room = 100) {
  if (room < 8) {
    return("...")
  }
  text <- switch(if (is_labelled_text(x)) "labels" else kind_of(x),
    labels = show_labels(x, room),
    null = "NULL",
    vector = show_vector(x, room),
    array = paste0(show_extents(x), " ", typeof(x), ": [", show_first(x, room), "]"),
    frame = show_frame(x, room),
    list = show_list(x, room),
    record = if (is_posixlt(x)) show_posixlt(x, room) else show_record(x, room),
    "function" = signature_of(x, room),
    code = show_code(x, room),
    environment = show_environment(x),
    show_object(x)
  )
  shorten(text, room)
}

show_extents <- function(x) paste(whole(extents(x)), collapse = " x ")

is_labelled_text <- function(x) {
  typeof(x) %in% c("character", "list") && length(extents(x)) > 1 && length(labelled_axes(x)) > 0
}

labelled_axes <- function(x) which(vapply(bare(attribute(x, "dimnames")), is.character, NA))

# Like a frame, it is known by its labels: apart from them, a column of passwords could not be masked.
show_labels <- function(x, room) {
  axis <- c(setdiff(labelled_axes(x), 1), 1)[[1]]
  labels <- .subset2(attribute(x, "dimnames"), axis)
  labels <- labels_at(labels, seq_len(min(size(labels), room %/% 3 + 1)))
  direction <- c("rows", "columns", "layers")[[min(axis, 3)]]
  paste0(show_extents(x), " ", typeof(x), ": ", direction, " ", commas(line(labels, room)))
}

show_object <- function(x) paste0("<", type_name(x), " object>")

with_names <- function(texts, names) {
  named <- nzchar(names)
  if (any(named)) texts[named] <- paste(line(names[named], 100), "=", texts[named])
  texts
}

names_of <- function(x) attribute(x, "names") # also those of a table of one dimension

show_first <- function(x, room) {
  # Each takes three characters or more, and a string may take them all.
  at <- seq_len(min(size(x), room %/% 3 + 1))
  commas(with_names(show_values(values_at(x, at), traits_of(x), room), labels_at(names_of(x), at)))
}

show_vector <- function(x, room) {
  length <- size(x)
  if (length == 1) {
    return(show_first(x, room))
  }
  levels <- if (has_class(x, "factor")) paste0(", ", count(size(attribute(x, "levels")), "level"))
  paste0(count(length, "value"), levels, if (length) paste0(": [", show_first(x, room), "]"))
}

show_frame <- function(x, room) {
  names <- labels_at(names_of(x), seq_len(min(size(x), room %/% 3 + 1)))
  paste0(
    count(row_count(x), "row"), " x ", count(size(x), "column"),
    if (length(names)) paste0(": ", commas(line(names, room)))
  )
}

show_list <- function(x, room) {
  length <- size(x)
  extent <- if (length(extents(x)) > 1) show_extents(x) else if (length > 10) count(length, "item")
  text <- paste(c(extent, "list("), collapse = ": ")
  for (i in seq_len(min(length, room))) {
    left <- room - nchar(text)
    if (left < 0) break
    item <- with_names(preview(.subset2(x, i), left), labels_at(names_of(x), i))
    text <- paste0(text, if (i > 1) ", ", item)
  }
  paste0(text, ")")
}

# A fitted model is best known by the call that made it.
show_record <- function(x, room) {
  at <- match("call", labels_at(names_of(x), seq_len(min(size(x), 100))))
  if (!is.na(at) && is.call(.subset2(x, at))) show_code(.subset2(x, at), room) else show_object(x)
}

show_environment <- function(x) {
  if (is.object(x)) {
    return(show_object(x))
  }
  name <- line(labels_at(environmentName(x), 1) %or% "", 60)
  if (nzchar(name)) paste0("<environment ", name, ">") else "<environment>"
}
