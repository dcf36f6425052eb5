# The elements of atomic vectors as text. format() would dispatch, and follow the user's options.

# What gives a vector's bare values their meaning.
traits_of <- function(x) {
  if (!is.object(x)) {
    return(list(form = "plain"))
  }
  known <- c("factor", "Date", "POSIXct", "difftime", "integer64")
  form <- if (typeof(x) %in% c("integer", "double")) known[known %in% oldClass(x)]
  list(
    form = (form %or% "plain")[[1]], levels = attribute(x, "levels"), ordered = has_class(x, "ordered"),
    zone = labels_at(attribute(x, "tzone"), 1), units = labels_at(attribute(x, "units"), 1)
  )
}

values_at <- function(x, at) {
  if (typeof(x) == "double" && has_class(x, "integer64")) from_integer64(elements(x, at)) else elements(x, at)
}

# bit64 keeps integers in the bits of doubles. Those beyond 2^53 are rounded.
from_integer64 <- function(values) {
  words <- readBin(writeBin(values, raw(), endian = "little"), "integer", 4 * length(values),
    size = 2, signed = FALSE, endian = "little"
  )
  dim(words) <- c(4, length(values))
  high <- (words[4, ] - 65536 * (words[4, ] >= 32768)) * 65536 + words[3, ]
  numbers <- high * 2^32 + (words[2, ] * 65536 + words[1, ])
  numbers[numbers == -2^63] <- NA
  numbers
}

show_values <- function(values, traits, room) {
  switch(traits$form,
    factor = show_plain(labels_at(traits$levels, values) %or% values, room),
    Date = show_times(values * 86400, "UTC", clock = FALSE),
    POSIXct = show_times(values, traits$zone %or% "", clock = TRUE),
    difftime = ifelse(is.na(values), "NA", paste(show_plain(values, room), line(traits$units %or% "", 10))),
    show_plain(values, room)
  )
}

show_plain <- function(values, room) {
  switch(typeof(values),
    character = quoted(values, room),
    double = sprintf(c("%.15g", "%.0f")[1 + (is.finite(values) & abs(values) >= 1e15 & abs(values) < 2^53)], values),
    paste0(values)
  )
}

show_times <- function(seconds, zone, clock) {
  parts <- unclass(as.POSIXlt.POSIXct(as.double(seconds), zone))
  texts <- sprintf("%04d-%02d-%02d", parts$year + 1900L, parts$mon + 1L, parts$mday)
  if (clock) {
    texts <- sprintf("%s %02d:%02d:%02.0f %s", texts, parts$hour, parts$min, floor(parts$sec), parts$zone %or% zone)
  }
  ifelse(is.na(parts$year), sprintf("%.15g", as.double(seconds)), texts)
}
