# The R process and its packages. No package is loaded to learn about it.

most_packages <- 2000

describe_environment <- function(request, deadline) {
  pattern <- request[["filter"]]
  versions <- if (nzchar(pattern)) installed_versions(pattern, deadline) else loaded_versions()
  found <- versions[!is.na(versions)]
  names <- as.character(names(found))
  at <- first(order(tolower(names), method = "radix"), most_packages)
  list(
    language = "R", version = paste(R.version$major, R.version$minor, sep = "."),
    interpreter = file.path(R.home("bin"), "R"), directory = getwd() %or% "", memoryBytes = resident_bytes(),
    packages = json_objects(rbind(name = names[at], version = found[at])), incomplete = anyNA(versions)
  )
}

# The packages that come with R have its version, and are left out.
loaded_versions <- function() {
  parts_of_r <- c(
    "base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel", "splines", "stats",
    "stats4", "tcltk", "tools", "utils"
  )
  loaded <- loadedNamespaces()
  vapply(loaded[!loaded %in% parts_of_r], function(name) getNamespaceVersion(name)[[1]], "")
}

# NA for those that time did not allow.
installed_versions <- function(pattern, deadline) {
  folders <- list.files(.libPaths(), full.names = TRUE)
  folders <- folders[order(match(dirname(folders), .libPaths()))] # the first library wins
  folders <- folders[matches(basename(folders), pattern)]
  folders <- folders[file.exists(file.path(folders, "Meta", "package.rds"))]
  folders <- folders[!duplicated.default(basename(folders))]
  versions <- vapply(folders, function(folder) {
    if (now() > deadline) {
      return(NA_character_)
    }
    tryCatch(readRDS(file.path(folder, "Meta", "package.rds"))$DESCRIPTION[["Version"]], error = function(error) "")
  }, "")
  names(versions) <- basename(folders)
  versions
}

resident_bytes <- function() {
  status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status")
  as.double(gsub("[^0-9]", "", grep("^VmRSS:", status, value = TRUE) %or% "0")) * 1024
}
