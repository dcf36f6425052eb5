# A value's length, keys, shape, columns and attributes.

details <- function(x, grid) {
  c(attribute_details(x), switch(kind_of(x),
    frame = {
      at <- seq_len(min(grid$width, 100))
      list(
        length = grid$length, shape = c(grid$length, grid$width), columns = json_array(quoted(grid$labels(at), 100)),
        dtypes = json_array(vapply(at, function(i) type_name(.subset2(x, i)), ""))
      )
    },
    array = list(length = size(x), shape = extents(x), dtypes = json_array(typeof(x))),
    vector = , list = , record = list(
      length = grid$length * grid$width, keys = if (!is.null(names_of(x)) && !is_posixlt(x)) keys_of(grid),
      shape = if (length(extents(x)) > 1) extents(x), dtypes = if (is.atomic(x)) json_array(typeof(x))
    ),
    environment = list(length = grid$length, keys = keys_of(grid)),
    "function" = list(signature = sub("^function ?", "", signature_of(x, 1000)))
  ))
}

keys_of <- function(grid) json_array(quoted(grid$row_labels(seq_len(min(grid$length, 50))), 100))

# What @ reaches, apart from what the other details give.
attribute_details <- function(x) {
  names <- names(slots_of(x))
  names <- names[!names %in% c("names", "dim", "row.names", "srcref")]
  names <- if (length(names)) in_order(names[!startsWith(names, ".")]) else character()
  list(attributes = json_array(line(first(names, 30), 100)), omittedAttributes = max(length(names) - 30, 0))
}
