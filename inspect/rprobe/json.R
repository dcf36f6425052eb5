# JSON text. A named list is an object, and a vector is an array unless it has one element.

# Marks a vector as an array whatever its length.
json_array <- function(values) `attr<-`(if (is.null(values)) character() else values, "array", TRUE)

# An array of objects of strings, from a matrix with a named row for each field.
json_objects <- function(fields) {
  members <- lapply(rownames(fields), function(name) sprintf("\"%s\":%s", name, json_strings(fields[name, ])))
  objects <- sprintf("{%s}", do.call(paste, c(members, sep = ",")))
  `attr<-`(paste0("[", paste(objects, collapse = ","), "]"), "encoded", TRUE)
}

to_json <- function(x) {
  if (!is.null(attr(x, "encoded"))) {
    return(c(x))
  }
  if (is.list(x) && !is.null(names(x))) {
    x <- x[!vapply(x, is.null, NA)]
    return(paste0("{", paste(sprintf("\"%s\":%s", names(x), vapply(x, to_json, "")), collapse = ","), "}"))
  }
  parts <- switch(typeof(x),
    list = vapply(x, to_json, ""),
    character = json_strings(x),
    logical = ifelse(x, "true", "false"),
    sprintf("%.0f", as.double(x))
  )
  is_scalar <- !is.list(x) && length(x) == 1 && is.null(attr(x, "array"))
  if (is_scalar) parts else paste0("[", paste(parts, collapse = ","), "]")
}

json_strings <- function(texts) {
  texts <- gsub("([\"\\\\])", "\\\\\\1", as_utf8(texts), perl = TRUE)
  odd <- grepl("[\\x01-\\x1f]", texts, perl = TRUE)
  for (code in if (any(odd)) 1:31) {
    texts[odd] <- gsub(intToUtf8(code), sprintf("\\u%04x", code), texts[odd], fixed = TRUE)
  }
  sprintf("\"%s\"", texts)
}
