# Pages of rows, as many as fit in a reply. A table's cells are a matrix with the header on top.

page_room <- 12000
most_rows <- 1000
text_room <- 10000

page <- function(grid, offset, limit, wanted, room) {
  chosen <- choose_columns(grid, wanted)
  columns <- lapply(chosen, grid$column)
  cell <- if (length(chosen) == 1) 300 else min(80, room %/% (3 * (length(chosen) + 1)))
  cells <- rbind(c("", line(grid$labels(chosen), 80)))
  rows <- positions(grid$length, offset, min(if (limit) limit else most_rows, most_rows))
  while (length(rows)) {
    chunk <- first(rows, 50)
    rows <- rows[-seq_along(chunk)]
    texts <- c(line(grid$row_labels(chunk), 80), unlist(lapply(columns, function(column) column$cells(chunk, cell))))
    read <- rbind(cells, matrix(texts, length(chunk)))
    cells <- fitting(read, room)
    if (nrow(cells) < nrow(read)) break
  }
  past <- if (offset && offset >= grid$length) {
    paste0("Offset ", whole(offset), " is past the end: there are ", count(grid$length, "row"), ".")
  }
  list(cells = cells, notes = c(left_out(grid, wanted, length(chosen)), past))
}

# The header and as many rows as fit when each column is padded to its widest cell, one at least.
fitting <- function(cells, room) {
  widths <- 0
  for (j in seq_len(ncol(cells))) widths <- widths + cummax(nchar(cells[, j])) + 2
  cells[seq_len(nrow(cells)) <= 2 | widths * seq_len(nrow(cells)) <= room, , drop = FALSE]
}

as_table <- function(cells, offset, total) {
  rows <- lapply(seq_len(nrow(cells))[-1], function(i) json_array(cells[i, ]))
  list(header = json_array(cells[1, ]), rows = rows, offset = offset, total = total)
}

as_text <- function(cells) {
  padded <- lapply(seq_len(ncol(cells)), function(j) {
    paste0(cells[, j], strrep(" ", max(nchar(cells[, j])) - nchar(cells[, j])))
  })
  paste(sub(" +$", "", do.call(paste, c(padded, sep = "  "))), collapse = "\n")
}

# A stretch of one long string as source text, and a note on where it lies. The length is in characters.
text_page <- function(text, offset, limit) {
  text <- as_utf8(text)
  length <- nchar(text)
  if (offset >= length) {
    return(list(value = "\"\"", length = length, notes = paste0(
      "Offset ", whole(offset), " is past the end: it has ", count(length, "character"), "."
    )))
  }
  taken <- min(if (limit) limit else text_room, text_room, length - offset)
  repeat {
    shown <- quoted(substr(text, offset + 1, offset + taken), 20 * text_room)
    if (nchar(shown) <= text_room) break
    taken <- min(taken - 1, (taken * text_room) %/% nchar(shown))
  }
  end <- offset + taken
  list(value = shown, length = length, notes = paste0(
    "Showing characters ", whole(offset), " to ", whole(end - 1), " of ", whole(length), ".",
    if (end < length) paste0(" Continue with offset ", whole(end), ".")
  ))
}
