package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func rPaths(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`df <- data.frame(price = c(2.5, 4), kind = factor(c("a", "b"))); x <- list(a = 1, "b c" = list(7))
		obj <- setClass("Box", representation(inside = "list", none = "NULL"))(inside = x); e <- list2env(x)
		assign("my var", 3); f <- function() 1`)
	for path, shown := range map[string]string{
		`df$price`: "2 values: [2.5, 4]", `df["price"][2]`: "4", `df$kind[[2]]`: `"b"`, `x[["a"]]`: "1", `x[[2]][[1L]]`: "7",
		"x$`b c`[[1]]": "7", `obj@inside$a`: "1", `obj@none`: "NULL", ` e$a `: "1", "my var": "3", "`my var`": "3",
	} {
		want(t, path, l.value(t, inspect.ValueRequest{Name: path}).Repr, shown)
	}
	for _, c := range [][2]string{{`x[[2]][[1]]`, `x[["b c"]][[1]]`}, {` df$price[2]`, `df$price[2]`}} {
		path, named := c[0], c[1]
		want(t, "the name of "+path, l.value(t, inspect.ValueRequest{Name: path}).Name, named)
	}
	for _, c := range []struct {
		path string
		kind error
		part string
	}{
		{"dff", inspect.ErrNotFound, "Variable 'dff' not found in kernel namespace. Did you mean df"},
		{"sum", inspect.ErrNotFound, "not found"},
		{"df$pri", inspect.ErrNotFound, `df has no column "pri". Did you mean price?`},
		{"x[[3]]", inspect.ErrNotFound, "x has 2 items, so none at 3."},
		{`e[[""]]`, inspect.ErrNotFound, "e has no member"},
		{"obj@outside", inspect.ErrNotFound, "no slot"},
		{"f$a", inspect.ErrUnsupported, "of type function"},
		{"f()", inspect.ErrInvalid, "a call or an operator"},
		{"x <- 1", inspect.ErrInvalid, "a call or an operator"},
		{"x[[f()]]", inspect.ErrInvalid, "a subscript must be"},
		{"x[[0]]", inspect.ErrInvalid, "from 1"},
		{"x[]", inspect.ErrInvalid, "a subscript must be"},
		{"df[1, 2]", inspect.ErrInvalid, "one subscript"},
		{"x; f()", inspect.ErrInvalid, "does not parse"},
		{`"x"`, inspect.ErrInvalid, "start with a name"},
		{"", inspect.ErrInvalid, "empty"},
	} {
		_, err := l.Value(patient(t), inspect.ValueRequest{Name: c.path})
		wantError(t, err, c.kind, c.part)
	}
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "x", Frame: new(int)})
	wantError(t, err, inspect.ErrUnsupported, "Leave frame out")
}

func rValues(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`df <- tibble::tibble(id = 1:12, tags = rep(list("a"), 12), m = matrix(0, 12, 2))
		fit <- lm(mpg ~ wt, mtcars); long <- strrep("ab", 1e4); f <- function(x, n = 2L) x * n
		r6 <- R6::R6Class("C", list(n = 5, add = function(by) NULL))$new()
		s4 <- setClass("Point", representation(x = "numeric"))(x = 1)`)
	df := l.value(t, inspect.ValueRequest{Name: "df"})
	want(t, "df", fmt.Sprint(df.Shape, df.Columns, df.Dtypes, df.Notes),
		`[12 3] ["id" "tags" "m"] [integer list matrix] [Showing 10 of 12 rows. Continue with offset 10.]`)
	wantIn(t, "df", df.Repr, "12 rows x 3 columns\n    id  tags  m\n1   1   \"a\"   <matrix>\n")
	fit := l.value(t, inspect.ValueRequest{Name: "fit"})
	wantIn(t, "fit", fit.Repr, "-5.344")
	want(t, "fit's first key", fit.Keys[0], `"coefficients"`)
	long := l.value(t, inspect.ValueRequest{Name: "long"})
	want(t, "long", fmt.Sprint(len(long.Repr), long.Notes), "10000 [The value is cut at 10000 characters. Use offset and limit for more.]")
	f := l.value(t, inspect.ValueRequest{Name: "f"})
	want(t, "f's signature", f.Signature, "(x, n = 2L)")
	wantIn(t, "f", f.Repr, "x * n")
	r6 := l.value(t, inspect.ValueRequest{Name: "r6"})
	wantIn(t, "r6", r6.Repr, "add    function(by)\n")
	wantIn(t, "r6", r6.Repr, "n      5")
	s4 := l.value(t, inspect.ValueRequest{Name: "s4"})
	want(t, "s4", fmt.Sprint(s4.Repr, s4.Attributes), "<Point object>\n   value\nx  1[x]")
}

func rows(table *inspect.Table) string {
	lines := []string{strings.Join(table.Header, "|")}
	for _, row := range table.Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, "\n")
}

func rPages(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`cars <- mtcars; huge <- 1:1e12; cube <- array(1:8, c(2, 2, 2)); text <- "abcdef"
		cells <- matrix(list(1, "a", TRUE, NULL), 2); when <- data.frame(n = 1:2); when$t <- as.POSIXlt(c(0, 90), tz = "UTC")
		wide <- matrix(pi, 2000, 50); odd <- data.frame("NA" = 1, "Inf" = 2, check.names = FALSE)[c(1, 1), ]`)
	for _, c := range []struct {
		request inspect.ValueRequest
		rows    string
	}{
		{inspect.ValueRequest{Name: "cars", Offset: 31, Columns: []string{"wt", `"mpg"`}}, "|wt|mpg\nVolvo 142E|2.78|21.4"},
		{inspect.ValueRequest{Name: "huge", Offset: 999_999_999_999}, "|value\n1000000000000|1000000000000"},
		{inspect.ValueRequest{Name: "cube", Limit: 1}, "|1,1|2,1|1,2|2,2\n1|1|3|5|7"},
		{inspect.ValueRequest{Name: "cells", Offset: 1}, "|1|2\n2|\"a\"|NULL"},
		{inspect.ValueRequest{Name: "when", Offset: 1}, "|n|t\n2|2|1970-01-01 00:01:30 UTC"},
		{inspect.ValueRequest{Name: "odd", Columns: []string{"NA", "Inf"}}, "|NA|Inf\n1|1|2\n1.1|1|2"},
	} {
		want(t, c.request.Name, rows(l.value(t, c.request).Page), c.rows)
	}
	wide := l.value(t, inspect.ValueRequest{Name: "wide", Page: true})
	want(t, "wide", fmt.Sprint(len(wide.Page.Rows), wide.Page.Total, wide.Notes), "15 2000 [Showing 40 of 50 columns. Name others in columns.]")
	text := l.value(t, inspect.ValueRequest{Name: "text", Offset: 1, Limit: 2})
	want(t, "text", text.Repr+text.Notes[0], `"bc"Showing characters 1 to 2 of 6. Continue with offset 3.`)
	want(t, "its length", *text.Length, 6)
	want(t, "past the end", l.value(t, inspect.ValueRequest{Name: "cars", Offset: 32}).Notes[0], "Offset 32 is past the end: there are 32 rows.")
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "cars", Columns: []string{"mpgg"}})
	wantError(t, err, inspect.ErrNotFound, "There is no column 'mpgg'. Did you mean mpg?")
}

func rStats(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`df <- data.frame(n = c(1, 1, NA, 4), s = c("b", "a", "b", NA), f = factor(c("u", "u", "v", "u")),
		d = as.Date("2024-01-01") + c(0, 2, 4, 6), ok = c(TRUE, FALSE, TRUE, TRUE), none = NA,
		wait = as.difftime(1:4, units = "mins"))
		big <- rep(1L, 3e5); big[3000] <- NA; big[3001] <- 7L; huge <- 1:1e12`)
	want(t, "df", rows(l.value(t, inspect.ValueRequest{Name: "df", Stats: true}).Stats), `column|dtype|nulls|distinct|min|max|mean|most frequent
n|numeric|1|2|1|4|2|1 (2)
s|character|1|2|"a"|"b"||"b" (2)
f|factor|0|2||||"u" (3)
d|Date|0|4|2024-01-01|2024-01-07|2024-01-04|
ok|logical|0|2|FALSE|TRUE|0.75|TRUE (3)
none|logical|4|0||||
wait|difftime|0|4|1 mins|4 mins|2.5 mins|`)
	big := l.value(t, inspect.ValueRequest{Name: "big", Stats: true})
	wantIn(t, "big", rows(big.Stats), "value|integer|1|1|1|7|1.00002|1 (100000)")
	wantIn(t, "big", fmt.Sprint(big.Notes), "For integer columns, nulls, min, max and mean are of all rows.")
	wantIn(t, "huge", fmt.Sprint(l.value(t, inspect.ValueRequest{Name: "huge", Stats: true}).Notes), "100000 of 1000000000000 rows")
}
