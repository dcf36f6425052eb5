# A plot as a PNG, drawn on a device of our own.

draw_variable <- function(request, deadline) {
  x <- resolve(request[["name"]])[[1]]
  name <- line(trimws(request[["name"]]), 200)
  painter <- painter_of(x) %or% refuse(
    "UNSUPPORTED", name, " is of type ", type_name(x), ", which cannot be drawn.",
    " Name a ggplot, a lattice plot, a grid grob or the result of recordPlot()."
  )
  file <- tempfile("kerneltap", fileext = ".png")
  on.exit(unlink(file))
  tryCatch(keeping_random_state(on_png(file, until(deadline, painter(x)))), error = function(error) {
    reason <- gsub("\\s+", " ", gsub("\033\\[[0-9;]*m", "", conditionMessage(error)))
    refuse("INVALID_INPUT", name, " could not be drawn: ", line(reason, 500), " Correct the plot, then try again.")
  })
  if (!file.exists(file)) refuse("INVALID_INPUT", name, " draws nothing. Name a plot that has something in it.")
  list(bundle = list("image/png" = base64(readBin(file, "raw", file.size(file)))))
}

painter_of <- function(x) {
  if (has_class(x, c("ggplot", "ggplot2::ggplot"))) {
    paint_ggplot
  } else if (has_class(x, "trellis")) {
    function(x) asNamespace("lattice")$plot.trellis(x, save.object = FALSE)
  } else if (has_class(x, c("grob", "gList"))) {
    grid::grid.draw
  } else if (has_class(x, "recordedplot")) {
    grDevices::replayPlot
  }
}

# print() is what extensions such as patchwork provide, and it sets the plot that ggsave() saves.
paint_ggplot <- function(x) {
  last <- ggplot2::last_plot()
  on.exit(ggplot2::set_last_plot(last))
  print(x)
}

# The size is the one that the notebook would use, within reason.
on_png <- function(file, work) {
  setting <- function(name, usual, most) {
    value <- getOption(name)
    if (is.numeric(value) && length(value) == 1 && isTRUE(value > 0)) min(value, most) else usual
  }
  current <- grDevices::dev.cur()
  grDevices::png(gsub("%", "%%", file, fixed = TRUE),
    width = setting("repr.plot.width", 7, 25), height = setting("repr.plot.height", 7, 25), units = "in", res = 120
  )
  ours <- grDevices::dev.cur()
  on.exit({
    grDevices::dev.off(ours)
    if (current > 1) grDevices::dev.set(current)
  })
  work
}

base64 <- function(bytes) {
  padding <- -length(bytes) %% 3
  triples <- matrix(as.integer(c(bytes, raw(padding))), 3)
  numbers <- triples[1, ] * 65536L + triples[2, ] * 256L + triples[3, ]
  digits <- rbind(numbers %/% 262144L, numbers %/% 4096L, numbers %/% 64L, numbers) %% 64L
  text <- charToRaw(paste(c(LETTERS, letters, 0:9, "+", "/"), collapse = ""))[digits + 1L]
  text[length(text) + 1 - seq_len(padding)] <- charToRaw("=")
  rawToChar(text)
}
