# Per-column statistics, on a repeatable sample when the data is large.

stats_header <- c("column", "dtype", "nulls", "distinct", "min", "max", "mean", "most frequent")
sampled_cells <- 400000
sampled_rows <- 100000
sampled_runs <- 50
scanned_cells <- 1e8
scan_seconds <- 0.8
stats_cell <- 30

column_stats <- function(grid, wanted, room, deadline) {
  chosen <- choose_columns(grid, wanted)
  columns <- lapply(chosen, grid$column)
  rows <- sample_rows(grid$length, min(sampled_rows, sampled_cells %/% max(length(chosen), 1)))
  sampled <- length(rows) < grid$length
  scans <- if (sampled) scan_columns(columns, grid$length, min(now() + scan_seconds, deadline - scan_seconds))
  summaries <- lapply(seq_along(columns), function(i) summarise(columns[[i]], rows, scans[[i]]))
  cells <- do.call(rbind, c(list(stats_header[-1]), summaries))
  cells <- fitting(cbind(c(stats_header[1], line(grid$labels(chosen), 80)), cells), room)
  scanned <- vapply(columns[lengths(scans) > 0], function(column) column$dtype, "")
  list(cells = cells, notes = c(
    left_out(grid, wanted, nrow(cells) - 1),
    if (sampled) {
      paste0(
        "Statistics are of a sample: ", whole(length(rows)), " of ", whole(grid$length), " rows, in ", sampled_runs,
        " evenly spread runs. Counts are within the sample."
      )
    },
    if (length(scanned)) {
      paste0("For ", commas(in_order(unique.default(scanned))), " columns, nulls, min, max and mean are of all rows.")
    }
  ))
}

# Stretches of rows. Unlike every nth row, they cannot fall in step with a cycle.
sample_rows <- function(length, most) {
  if (length <= most) {
    return(seq_len(length))
  }
  run <- most %/% sampled_runs
  rep(floor(seq.int(0, length - run, length.out = sampled_runs)), each = run) + seq_len(run)
}

is_measured <- function(column) {
  !is.null(column$values) && column$traits$form != "factor" &&
    typeof(column$values(0[0])) %in% c("logical", "integer", "double")
}

totals_of <- function(values) {
  present <- if (anyNA(values)) values[!is.na(values)] else values
  list(
    nulls = as.double(length(values) - length(present)), count = as.double(length(present)),
    bounds = if (length(present)) present[c(which.min(present), which.max(present))], sum = sum(as.double(present))
  )
}

# Reads the numeric columns whole, or none of them: a sample hides a rare null or outlier.
scan_columns <- function(columns, length, deadline) {
  measured <- which(vapply(columns, is_measured, NA))
  if (length(measured) * length > scanned_cells) {
    return(NULL)
  }
  scans <- vector("list", length(columns))
  for (i in measured) {
    for (start in seq.int(1, length, by = sampled_rows)) {
      if (now() > deadline) {
        return(NULL)
      }
      totals <- totals_of(columns[[i]]$values(start:min(start + sampled_rows - 1, length)))
      scans[[i]] <- add_totals(totals, scans[[i]] %or% totals_of(logical()))
    }
  }
  scans
}

add_totals <- function(a, b) {
  list(nulls = a$nulls + b$nulls, count = a$count + b$count, bounds = c(a$bounds, b$bounds), sum = a$sum + b$sum)
}

summarise <- function(column, rows, totals) {
  if (is.null(column$values)) {
    return(c(column$dtype, rep_len("", 6)))
  }
  values <- column$values(rows)
  if (is.character(values)) values <- start_of(values, 1000)
  show <- function(values) show_values(values, column$traits, stats_cell)
  present <- values[!is.na(values)]
  distinct <- unique.default(present)
  times <- tabulate(match(present, distinct), length(distinct))
  top <- first(order(-times, method = "radix"), 3)
  top <- top[times[top] > 1]
  if (is.null(totals) && is_measured(column)) totals <- totals_of(values)
  ends <- totals$bounds %or% if (is.character(values) || isTRUE(column$traits$ordered)) distinct
  c(
    column$dtype, whole(totals$nulls %or% (length(values) - length(present))), whole(length(distinct)),
    if (length(ends)) show(ends[order(ends, method = "radix")[c(1, length(ends))]]) else c("", ""),
    if (isTRUE(totals$count > 0)) show_mean(totals$sum / totals$count, column$traits) else "",
    if (length(top)) commas(sprintf("%s (%d)", show(distinct[top]), times[top])) else ""
  )
}

show_mean <- function(mean, traits) {
  if (traits$form %in% c("Date", "POSIXct")) {
    return(show_values(mean, traits, stats_cell))
  }
  shown <- sprintf(if (isTRUE(abs(mean) >= 1e5 && abs(mean) < 1e15)) "%.1f" else "%.6g", mean)
  if (traits$form == "difftime") paste(shown, line(traits$units %or% "", 10)) else shown
}
