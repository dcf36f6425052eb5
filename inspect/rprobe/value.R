# One value in depth.

head_room <- 4000

inspect_value <- function(request, deadline) {
  offset <- request[["offset"]]
  limit <- request[["limit"]]
  if (offset < 0 || limit < 0) {
    refuse("INVALID_INPUT", "offset is ", whole(offset), " and limit is ", whole(limit), ". Neither may be negative.")
  }
  if (!is.null(request[["frame"]])) {
    refuse("UNSUPPORTED", "R is asked only between cells, when it has no frames. Leave frame out.")
  }
  wanted <- paste0(request[["columns"]]) # IRkernel's JSON reader takes "NA" for a missing value
  wants_stats <- request[["stats"]]
  wants_page <- request[["page"]] || offset > 0 || limit > 0 || (length(wanted) > 0 && !wants_stats)
  view <- list(offset = offset, limit = limit, wanted = wanted, page = wants_page, stats = wants_stats)
  until(deadline, {
    found <- resolve(request[["name"]])
    name <- if (is.null(found$named)) line(trimws(request[["name"]]), 1000) else show_code(found$named, 1000)
    c(list(name = name), describe_value(found[[1]], view, deadline))
  })
}

describe_value <- function(x, view, deadline) {
  grid <- grid_of(x)
  answer <- c(list(type = type_name(x), value = preview(x)), details(x, grid))
  more <- if (view$page || view$stats) tables_of(x, grid, view, answer, deadline) else whole_of(x, grid)
  answer[names(more)] <- more
  if (length(answer$notes)) answer$notes <- json_array(unique.default(answer$notes))
  answer
}

is_string <- function(x) is.character(x) && size(x) == 1 && !is.na(elements(x, 1))

tables_of <- function(x, grid, view, answer, deadline) {
  if (is.null(grid)) {
    return(list(notes = paste0("No rows were read: a value of type ", type_name(x), " has none.")))
  }
  if (view$page && is_string(x)) {
    return(text_page(elements(x, 1), view$offset, view$limit))
  }
  # The columns and their types are sent too, and share the reply's room.
  listed <- sum(nchar(c(answer[["keys"]], answer[["columns"]], answer[["dtypes"]])) + 2)
  room <- max(page_room - max(listed - 2000, 0), 4000) %/% (view$page + view$stats)
  rows <- if (view$page) page(grid, view$offset, view$limit, view$wanted, room)
  figures <- if (view$stats) column_stats(grid, view$wanted, room, deadline)
  list(
    page = if (view$page) as_table(rows$cells, view$offset, grid$length),
    stats = if (view$stats) as_table(figures$cells, 0, nrow(figures$cells) - 1),
    notes = c(rows$notes, figures$notes)
  )
}

whole_of <- function(x, grid) {
  kind <- kind_of(x)
  if (typeof(x) == "closure" || kind == "code") {
    lines <- source_lines(if (kind == "code") x else definition_of(x), text_room)
    return(long_text(lines, "Read the rest in the cell or file that made it."))
  }
  if (is_string(x)) {
    return(long_text(quoted(elements(x, 1), text_room + 1), "Use offset and limit for more."))
  }
  printed <- if (kind == "record") printed_model(x)
  if (length(printed)) {
    return(long_text(printed, "Inspect one of its items for more."))
  }
  if (!is.null(grid)) head_of(x, grid, kind)
}

long_text <- function(lines, way) {
  text <- paste(start_of(lines, text_room + 1), collapse = "\n")
  list(
    value = shorten(text, text_room),
    notes = if (nchar(text) > text_room) paste("The value is cut at", text_room, "characters.", way)
  )
}

# Only the print methods of stats are called. Any other may draw, write, sleep or change its object,
# and R has no second thread in which to abandon it.
printed_model <- function(x) {
  if (!isNamespaceLoaded("stats")) {
    return(NULL)
  }
  classes <- bare(oldClass(x))
  known <- classes[vapply(paste0("print.", classes), is_bound, NA, home = asNamespace("stats"))]
  if (!length(known)) {
    return(NULL)
  }
  before <- options(max.print = 1000, width = 100)
  on.exit(options(before))
  print_it <- asNamespace("stats")[[paste0("print.", known[[1]])]]
  lines <- tryCatch(utils::capture.output(invisible(print_it(as_stock(x, known)))), error = function(malformed) NULL)
  if (length(lines)) trimws(paste(first(lines, text_room), collapse = "\n"), whitespace = "\n")
}

# Printing calls generics such as coef(), which would find the methods of the user's own subclass.
as_stock <- function(model, classes) {
  parts <- unclass(model)
  if (is.call(parts[["call"]])) parts[["call"]] <- pruned(parts[["call"]], 1000)
  `oldClass<-`(parts, classes)
}

head_of <- function(x, grid, kind) {
  title <- preview(x)
  says_all <- (kind == "vector" || is_posixlt(x)) && nchar(title) < 100
  if (says_all || !grid$length || !grid$width) {
    return(NULL)
  }
  rows <- page(grid, 0, if (grid$width == 1) 20 else 10, NULL, head_room)
  shown <- nrow(rows$cells) - 1
  if (kind == "list" && grid$width == 1) {
    title <- count(grid$length, "item")
  } else if (kind != "record" || is_posixlt(x)) {
    title <- sub(": .*", "", title)
  }
  list(value = shorten(paste0(title, "\n", as_text(rows$cells)), text_room), notes = c(
    rows$notes,
    if (shown < grid$length) {
      paste0("Showing ", shown, " of ", whole(grid$length), " rows. Continue with offset ", shown, ".")
    }
  ))
}
