# POSIXlt times. They are lists of fields, which mislead when shown: 2024 is year 124, January is month 0.

time_fields <- c("sec", "min", "hour", "mday", "mon", "year", "wday", "yday", "isdst")

is_posixlt <- function(x) {
  typeof(x) == "list" && has_class(x, "POSIXlt") && identical(labels_at(names_of(x), 1:9), time_fields)
}

posixlt_length <- function(x) max(vapply(.subset(x, time_fields), size, 0))

posixlt_column <- function(x) {
  zone <- labels_at(attribute(x, "tzone"), 1) %or% ""
  atomic_column(type_name(x), list(form = "POSIXct", zone = zone), function(rows) {
    fields <- lapply(.subset(x, time_fields), function(field) elements(field, (rows - 1) %% size(field) + 1))
    bare(as.POSIXct.POSIXlt(`oldClass<-`(fields, c("POSIXlt", "POSIXt")), zone))
  })
}

show_posixlt <- function(x, room) {
  length <- posixlt_length(x)
  shown <- commas(posixlt_column(x)$cells(seq_len(min(length, room %/% 3 + 1)), room))
  if (length == 1) shown else paste0(count(length, "value"), if (length) paste0(": [", shown, "]"))
}
