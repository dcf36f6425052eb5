# The named operations. A request is data: nothing in it is ever evaluated.
#
# All files are evaluated anew for each call, in an environment whose parent is the base package,
# so neither the names that the user has rebound nor their unregistered methods are in reach.

# caller is the frame of IRkernel's execute method, which is enclosed by the executor's fields.
serve <- function(caller) {
  # Compiling code that runs once would cost more than running it.
  jit <- compiler::enableJIT(0)
  on.exit(compiler::enableJIT(jit))
  answer <- to_json(quietly(answer_to(caller$request$content$kerneltap)))
  assign("payload", list(list(source = "kerneltap", answer = answer)), envir = parent.env(caller))
  invisible()
}

answer_to <- function(call) {
  operation <- switch(call[["operation"]],
    variables = list_variables,
    value = inspect_value,
    environment = describe_environment,
    draw = draw_variable
  )
  deadline <- now() + call[["seconds"]]
  tryCatch(
    list(result = operation(call[["request"]], deadline)),
    refusal = function(refusal) list(code = refusal$code, message = refusal$message),
    overrun = function(overrun) {
      list(code = "TIMEOUT", message = sprintf(
        "The kernel did not finish this in %.1f s. Ask for less, or again when it is idle.", call[["seconds"]]
      ))
    },
    error = function(error) list(code = "INTERNAL", message = line(conditionMessage(error), 300))
  )
}

# Ends the operation. code is NOT_FOUND, INVALID_INPUT or UNSUPPORTED.
refuse <- function(code, ...) {
  stop(structure(list(code = code, message = paste0(...)), class = c("refusal", "condition")))
}

`%or%` <- function(value, otherwise) if (length(value)) value else otherwise
