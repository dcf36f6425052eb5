# Run an agent's code in IRkernel. This is the code of a silent request, and the agent's own
# comes as data, in the request's `kerneltap` field.
#
# IRkernel aborts all queued cells after an error or an interrupt, whatever stop_on_error says.
# So the code goes through a copy of the kernel's own `execute` that cannot do that. It shows
# values, plots and errors as a cell would, while the request around it always succeeds.

# Tell how the run went, in the payloads of the request's reply.
report <- function(executor, reply) {
  executor$payload <- c(executor$payload, list(list(source = "kerneltap", kerneltap = reply)))
}

# The kernel would wait for input that nobody can give, and its `quit` only asks the client to go.
unless_refused <- function(name, value) {
  if (!name %in% c("readline", "getPass", "quit", "q")) {
    return(value)
  }
  function(...) stop(name, "() is not available to an agent's code.", call. = FALSE)
}

# Return the kernel's `execute` with some of what it calls replaced. Nothing is patched.
tamed_execute <- function(executor) {
  kernel <- asNamespace("IRkernel")
  overrides <- list(
    abort_queued_messages = function() NULL,
    send_response = function(type, ...) {
      if (type != "execute_reply") executor$send_response(type, ...)
    },
    # Each request sets these functions anew.
    replace_in_package = function(package, name, value) {
      kernel$replace_in_package(package, name, unless_refused(name, value))
    },
    add_to_user_searchpath = function(name, value, ...) {
      kernel$add_to_user_searchpath(name, unless_refused(name, value), ...)
    }
  )
  execute <- executor$execute
  environment(execute) <- list2env(overrides, parent = environment(execute))
  execute
}

run <- function(executor, code) {
  outer <- executor$current_request
  last_value <- get(".Last.value", baseenv())
  on.exit(suspendInterrupts({
    executor$current_request <- outer
    executor$err <- list()
    executor$interrupted <- FALSE
    asNamespace("IRkernel")$set_last_value(last_value)
  }))

  request <- outer
  request$content <- list(code = code, silent = FALSE, store_history = FALSE)
  # The kernel catches neither of these while it sends the last plot.
  tryCatch(
    tamed_execute(executor)(request),
    interrupt = function(condition) executor$interrupted <- TRUE,
    error = executor$handle_error
  )
  failure <- executor$err
  if (executor$interrupted) {
    failure <- list(ename = "Interrupted", evalue = "The code was interrupted.", traceback = list())
    executor$send_response("error", outer, "iopub", failure)
  }
  report(executor, list(status = if (length(failure)) "error" else "ok"))
}

# The innermost call of one of the kernel's methods that has the request at hand.
find_executor <- function() {
  for (frame in rev(sys.frames())) {
    owner <- parent.env(frame)
    if (exists("current_request", owner, inherits = FALSE)) {
      return(owner)
    }
  }
}

executor <- find_executor()
stopifnot("abort_queued_messages" %in% all.names(body(executor$execute)))
order <- executor$current_request$content$kerneltap
clock <- proc.time()[["elapsed"]]
if (clock > order$deadline) {
  report(executor, list(status = "ok", kerneltap = list(clock = clock)))
} else {
  run(executor, order$code)
}
invisible()
