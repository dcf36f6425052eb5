# Bounded, valid text, and the matching of names.

# Stray bytes become <ff>. Unmarked text that is valid UTF-8 is taken as such, as in the C locale.
as_utf8 <- function(texts) {
  texts <- as.character(bare(texts))
  native <- Encoding(texts) == "latin1" | !validUTF8(texts)
  texts[native] <- enc2utf8(texts[native])
  iconv(texts, "UTF-8", "UTF-8", sub = "byte")
}

# The first characters of each text, without decoding the rest.
start_of <- function(texts, limit) {
  texts <- as.character(bare(texts))
  long <- which(nchar(texts, "bytes") > 4 * limit)
  if (length(long)) {
    # substr() would validate all of the text first.
    starts <- sub(sprintf("(?s)^(.{%d}).*", 4 * limit), "\\1", texts[long], perl = TRUE, useBytes = TRUE)
    Encoding(starts) <- Encoding(texts[long])
    texts[long] <- starts
  }
  substr(as_utf8(texts), 1, limit)
}

# At most limit characters of each text, ending in ... when cut.
shorten <- function(texts, limit) {
  long <- which(nchar(texts) > limit)
  texts[long] <- paste0(substr(texts[long], 1, limit - 3), "...")
  texts
}

# Like shorten, for any text, with line breaks and other unprintable characters escaped.
line <- function(texts, limit) {
  texts <- start_of(texts, limit + 1)
  texts[is.na(texts)] <- "NA"
  odd <- grepl("[\\p{Cc}\\p{Zl}\\p{Zp}]", texts, perl = TRUE)
  if (any(odd)) texts[odd] <- encodeString(texts[odd])
  shorten(texts, limit)
}

# Strings as source text.
quoted <- function(texts, limit) {
  escaped <- gsub("([\"\\\\])", "\\\\\\1", start_of(texts, limit), perl = TRUE)
  odd <- grepl("[\\p{Cc}\\p{Zl}\\p{Zp}]", escaped, perl = TRUE)
  shown <- sprintf("\"%s\"", escaped)
  if (any(odd)) shown[odd] <- encodeString(start_of(texts[odd], limit), quote = "\"")
  shown[is.na(texts)] <- "NA"
  shorten(shown, limit)
}

whole <- function(numbers) sprintf("%.0f", as.double(numbers))

count <- function(number, noun) paste0(whole(number), " ", noun, if (number != 1) "s")

commas <- function(parts) paste(parts, collapse = ", ")

first <- function(values, most) .subset(values, seq_len(min(length(values), most)))

# In the order of code points, whatever the locale.
in_order <- function(texts) texts[order(as_utf8(texts), method = "radix")]

# Reports for which names pattern is a glob or a part, in any letter case.
matches <- function(names, pattern) {
  names <- tolower(as_utf8(names))
  pattern <- tolower(pattern)
  glob <- gsub("([.\\\\+^$(){}|])", "\\\\\\1", pattern, perl = TRUE)
  glob <- gsub("[!", "[^", gsub("\\*+", ".*", chartr("?", ".", glob)), fixed = TRUE)
  globbed <- tryCatch(grepl(paste0("^", glob, "$"), names, perl = TRUE), error = function(malformed) FALSE)
  grepl(pattern, names, fixed = TRUE) | globbed
}

# A sentence that offers the names nearest to wanted, or else otherwise.
suggest <- function(wanted, names, otherwise = "") {
  names <- line(first(names, 10000), 100)
  wanted <- tolower(line(wanted, 100))
  distance <- c(utils::adist(wanted, tolower(names))) / pmax(nchar(wanted), nchar(names))
  near <- which(distance <= 0.5 | grepl(wanted, tolower(names), fixed = TRUE))
  if (!length(near)) {
    return(otherwise)
  }
  paste0(" Did you mean ", commas(first(names[near[order(distance[near])]], 3)), "?")
}
