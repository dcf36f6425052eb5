# One shape for everything that has rows. Rows are numbered from 1, as R's subscripts are.
#
# A grid has a length, a width, labels(columns), row_labels(rows) and column(position).
# A column has a dtype and cells(rows, room). One of atomic values has values(rows) and traits too.

most_columns <- 40
most_labels <- 100000

# At most limit positions after the first offset.
positions <- function(length, offset, limit) offset + seq_len(max(min(length - offset, limit), 0))

# NULL for a value that has no rows.
grid_of <- function(x) {
  if (is_posixlt(x)) {
    return(single_grid(posixlt_length(x), posixlt_column(x), NULL))
  }
  switch(kind_of(x),
    frame = frame_grid(x),
    array = array_grid(x),
    vector = , list = , record = {
      if (length(extents(x)) > 1) array_grid(x) else single_grid(size(x), column_of(x), names_of(x))
    },
    slots = grid_of(slots_of(x)),
    environment = environment_grid(environment_in(x))
  )
}

labeller <- function(labels) {
  function(at) {
    found <- labels_at(labels, at)
    if (is.null(found)) whole(at) else ifelse(nzchar(found), start_of(found, 1000), whole(at))
  }
}

single_grid <- function(length, column, names) {
  list(
    length = length, width = 1, labels = function(at) rep_len("value", length(at)),
    row_labels = labeller(names), column = function(position) column
  )
}

# skip is the number of elements ahead of the column, in a matrix.
column_of <- function(x, skip = 0, dtype = type_name(x)) {
  if (!is.atomic(x)) {
    return(list(dtype = dtype, cells = function(rows, room) {
      vapply(rows, function(row) preview(.subset2(x, skip + row), room), "")
    }))
  }
  atomic_column(dtype, traits_of(x), function(rows) values_at(x, skip + rows))
}

atomic_column <- function(dtype, traits, values) {
  list(
    dtype = dtype, traits = traits, values = values,
    cells = function(rows, room) show_values(values(rows), traits, room)
  )
}

frame_grid <- function(x) {
  length <- row_count(x)
  names <- .row_names_info(x, 0L)
  row_labels <- if (is.integer(names) && !is.na(names[1])) function(at) whole(names[at]) else labeller(names)
  list(
    length = length, width = size(x), labels = labeller(names_of(x)), row_labels = row_labels,
    column = function(position) frame_column(.subset2(x, position), length)
  )
}

frame_column <- function(x, length) {
  if (is_posixlt(x)) {
    return(posixlt_column(x))
  }
  if (kind_of(x) %in% c("vector", "array", "list", "record") && size(x) == length) {
    return(column_of(x))
  }
  # A column that is itself a table has no one cell for a row.
  list(dtype = type_name(x), cells = function(rows, room) rep_len(paste0("<", type_name(x), ">"), length(rows)))
}

# The axes after the first are laid side by side, and labelled by their subscripts.
array_grid <- function(x) {
  shape <- as.double(extents(x))
  axis_labels <- function(axis) labeller(if (!is.null(attribute(x, "dimnames"))) attribute(x, "dimnames")[[axis]])
  labels <- function(at) {
    subscripts <- arrayInd(at, shape[-1])
    parts <- lapply(seq_along(shape)[-1], function(axis) axis_labels(axis)(subscripts[, axis - 1]))
    do.call(paste, c(parts, sep = ","))
  }
  list(
    length = shape[[1]], width = prod(shape[-1]), labels = labels, row_labels = axis_labels(1),
    column = function(position) column_of(x, (position - 1) * shape[[1]], typeof(x))
  )
}

environment_grid <- function(home) {
  names <- names_in(home)
  cells <- function(rows, room) vapply(names[rows], show_binding, "", home, room, USE.NAMES = FALSE)
  single_grid(length(names), list(dtype = "any", cells = cells), names)
}

# The positions of the wanted labels, each given bare or as source text.
choose_columns <- function(grid, wanted) {
  if (!length(wanted)) {
    return(seq_len(min(grid$width, most_columns)))
  }
  labels <- grid$labels(seq_len(min(grid$width, most_labels)))
  chosen <- lapply(wanted, function(name) {
    which(labels == name) %or% which(quoted(labels, 100) == name) %or% refuse(
      "NOT_FOUND", "There is no column '", line(name, 100), "'.",
      suggest(name, labels, " Leave columns out to see them.")
    )
  })
  first(unique.default(unlist(chosen)), most_columns)
}

# A note if only the first columns are shown.
left_out <- function(grid, wanted, shown) {
  if (shown < (if (length(wanted)) length(unique.default(wanted)) else grid$width)) {
    paste0("Showing ", shown, " of ", whole(grid$width), " columns. Name others in columns.")
  }
}
