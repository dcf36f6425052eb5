package inspect_test

import (
	"bytes"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/kerneltest"
	"github.com/kerneltap/kerneltap/internal/probecall"
	"github.com/kerneltap/kerneltap/kernelproto"
)

var inR = inspect.Options{Kind: inspect.IRKernel}

// TestR shares one kernel, and empties it for each part.
func TestR(t *testing.T) {
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, kerneltest.R)})
	l := look(t, kernel, inR)
	l.subscribe(t, kernel)
	for _, part := range []struct {
		name string
		test func(*testing.T, *kerneltest.Kernel, *looker)
	}{
		{"previews", rPreviews}, {"filter", rFilter}, {"changes", rChanges}, {"paths", rPaths}, {"values", rValues},
		{"pages", rPages}, {"stats", rStats}, {"environment", rEnvironment}, {"no code runs", rRunsNoCode},
		{"no trace", rLeavesNoTrace}, {"no copy", rCopiesNothing}, {"draw", rDraw}, {"busy", rBusy},
	} {
		kernel.MustRun("base::rm(list = base::ls(all.names = TRUE))")
		t.Run(part.name, func(t *testing.T) { part.test(t, kernel, l) })
	}
}

func rPreviews(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	cases := [][2]string{
		{`42`, `numeric = 42`},
		{`NULL`, `NULL = NULL`},
		{`"h\u00e9 \"x\"\n"`, `character = "hé \"x\"\n"`},
		{`"a\xffb"`, `character = "a<ff>b"`},
		{`strrep("x", 1e7)`, `character = "` + strings.Repeat("x", 96) + "..."},
		{`c(a = 1.5, b = NA, c = -Inf)`, `numeric = 3 values: [a = 1.5, b = NA, c = -Inf]`},
		{`c("NA", NA)`, `character = 2 values: ["NA", NA]`},
		{`character()`, `character = 0 values`},
		{`as.raw(1:2)`, `raw = 2 values: [01, 02]`},
		{`factor(c("u", NA, "v"))`, `factor = 3 values, 2 levels: [u, NA, v]`},
		{`as.Date(c("2024-02-29", NA))`, `Date = 2 values: [2024-02-29, NA]`},
		{`as.POSIXct("2024-01-02 03:04:05", tz = "UTC")`, `POSIXct = 2024-01-02 03:04:05 UTC`},
		{`as.POSIXlt("2024-01-02 03:04:05", tz = "UTC")`, `POSIXlt = <POSIXlt object>`},
		{`as.difftime(3, units = "days")`, `difftime = 3 days`},
		{`structure(2.5e-323, class = "integer64")`, `integer64 = 5`},
		{`table(c("a", "a", "b"))`, `table = 2 values: [a = 2, b = 1]`},
		{`matrix(1:4, 2)`, `matrix = 2 x 2 integer: [1, 2, 3, 4]`},
		{`list(a = 1, list("z"))`, `list = list(a = 1, list("z"))`},
		{`alist(a = , b = x + 1)`, `list = list(a = , b = x + 1)`},
		{`data.frame(id = 1:3, city = "x")`, `data.frame = 3 rows x 2 columns: id, city`},
		{`data.frame()`, `data.frame = 0 rows x 0 columns`},
		{`tibble::tibble(a = 1)`, `tbl_df = 1 row x 1 column: a`},
		{`data.table::data.table(a = 1:2)`, `data.table = 2 rows x 1 column: a`},
		{`function(x, by = "a", ...) x`, `function = function(x, by = "a", ...)`},
		{`sum`, `function = function(..., na.rm = FALSE)`},
		{`y ~ x + z`, `formula = y ~ x + z`},
		{`new.env()`, `environment = <environment>`},
		{`lm(mpg ~ wt, mtcars)`, `lm = lm(formula = mpg ~ wt, data = mtcars)`},
		{`R6::R6Class("Counter", list(n = 0))$new()`, `Counter = <Counter object>`},
		{`setClass("Point", representation(x = "numeric"))(x = 1)`, `Point = <Point object>`},
		{`setRefClass("Account", fields = list(n = "numeric"))$new(n = 1)`, `Account = <Account object>`},
		{`ggplot2::ggplot()`, `ggplot2::ggplot = <ggplot2::ggplot object>`},
		{`structure(1:2, class = "data.frame")`, `data.frame = 2 values: [1, 2]`},
	}
	var code strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&code, "v%02d <- %s\n", i, c[0])
	}
	kernel.MustRun(code.String() + ".hidden <- 1")
	listing := l.list(t)
	if len(listing.Variables) != len(cases) {
		t.Fatalf("listed %v", listing.Variables)
	}
	for i, v := range listing.Variables {
		want(t, cases[i][0], v.Type+" = "+v.Preview, cases[i][1])
		want(t, "the type inspected", l.value(t, inspect.ValueRequest{Name: v.Name}).Type, v.Type)
		l.value(t, inspect.ValueRequest{Name: v.Name, Page: true, Stats: true})
	}
	if again := l.list(t); !slices.Equal(again.Variables, listing.Variables) {
		t.Errorf("looking changed the listing from\n%v\nto\n%v", listing.Variables, again.Variables)
	}
}

func rFilter(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	want(t, "the total of none", l.list(t).Total, 0)
	kernel.MustRun("b.x <- 1; Abc <- 2; bax <- 3; `my var` <- 4")
	for request, names := range map[inspect.ListRequest]string{
		{}: "Abc,b.x,bax,my var", {Offset: 2}: "bax,my var", {Offset: 9}: "", {Filter: "aB"}: "Abc",
		{Filter: "b.*"}: "b.x", {Filter: "b?x"}: "b.x,bax", {Filter: "[!b]*"}: "Abc,my var", {Filter: `[(\`}: "",
	} {
		listing, err := l.Variables(patient(t), request)
		want(t, "the error", err, nil)
		var found []string
		for _, v := range listing.Variables {
			found = append(found, v.Name)
		}
		want(t, fmt.Sprint(request), strings.Join(found, ","), names)
	}
	_, err := l.Variables(patient(t), inspect.ListRequest{Offset: -1})
	wantError(t, err, inspect.ErrInvalid, "Give 0 or more")
	_, err = l.Variables(patient(t), inspect.ListRequest{Filter: "a\x00"})
	wantError(t, err, inspect.ErrInvalid, "NUL")
}

func rChanges(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	kernel.MustRun(`same <- list(mtcars, runif(1e4), new.env(), quakes[1:900, ]); vec <- as.double(1:200); df <- mtcars; f <- function() 1
		e <- new.env(); e$n <- 1; dt <- data.table::data.table(a = 1:3); named <- c(a = 1); deep <- list(list(list(1)))
		r6 <- R6::R6Class("C", list(add = function() private$n <- private$n + 1), list(n = 0))$new()`)
	before := l.list(t).Variables
	kernel.MustRun(`vec[150] <- 0; df$wt[20] <- 0; f <- function() 2; e$n <- 2; data.table::set(dt, 2L, "a", 0L)
		names(named) <- "b"; deep[[1]][[1]][[1]] <- 2; r6$add(); invisible(gc())`)
	for i, v := range l.list(t).Variables {
		want(t, v.Name+" changed", v.Fingerprint != before[i].Fingerprint, v.Name != "same")
	}
}

func rPaths(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	kernel.MustRun(`df <- data.frame(price = c(2.5, 4), kind = factor(c("a", "b"))); x <- list(a = 1, "b c" = list(7))
		obj <- setClass("Box", representation(inside = "list", none = "NULL"))(inside = x); e <- list2env(x)
		assign("my var", 3); f <- function() 1`)
	for path, shown := range map[string]string{
		`df$price`: "2 values: [2.5, 4]", `df["price"][2]`: "4", `df$kind[[2]]`: "b", `x[["a"]]`: "1", `x[[2]][[1L]]`: "7",
		"x$`b c`[[1]]": "7", `obj@inside$a`: "1", `obj@none`: "NULL", ` e$a `: "1", "my var": "3", "`my var`": "3",
	} {
		want(t, path, l.value(t, inspect.ValueRequest{Name: path}).Repr, shown)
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

func rValues(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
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
	want(t, "f's signature", f.Signature, "(x, n = 2)")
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

func rPages(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	kernel.MustRun(`cars <- mtcars; huge <- 1:1e12; cube <- array(1:8, c(2, 2, 2)); text <- "abcdef"
		wide <- matrix(pi, 2000, 50); odd <- data.frame("NA" = 1, "Inf" = 2, check.names = FALSE)[c(1, 1), ]`)
	for _, c := range []struct {
		request inspect.ValueRequest
		rows    string
	}{
		{inspect.ValueRequest{Name: "cars", Offset: 31, Columns: []string{"wt", `"mpg"`}}, "|wt|mpg\nVolvo 142E|2.78|21.4"},
		{inspect.ValueRequest{Name: "huge", Offset: 999_999_999_999}, "|value\n1000000000000|1000000000000"},
		{inspect.ValueRequest{Name: "cube", Limit: 1}, "|1,1|2,1|1,2|2,2\n1|1|3|5|7"},
		{inspect.ValueRequest{Name: "odd", Columns: []string{"NA", "Inf"}}, "|NA|Inf\n1|1|2\n1.1|1|2"},
	} {
		want(t, c.request.Name, rows(l.value(t, c.request).Page), c.rows)
	}
	wide := l.value(t, inspect.ValueRequest{Name: "wide", Page: true})
	want(t, "wide", fmt.Sprint(len(wide.Page.Rows), wide.Page.Total, wide.Notes), "15 2000 [Showing 40 of 50 columns. Name others in columns.]")
	text := l.value(t, inspect.ValueRequest{Name: "text", Offset: 1, Limit: 2})
	want(t, "text", text.Repr+text.Notes[0], `"bc"Showing characters 1 to 2 of 6. Continue with offset 3.`)
	want(t, "past the end", l.value(t, inspect.ValueRequest{Name: "cars", Offset: 32}).Notes[0], "Offset 32 is past the end: there are 32 rows.")
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "cars", Columns: []string{"mpgg"}})
	wantError(t, err, inspect.ErrNotFound, "There is no column 'mpgg'. Did you mean mpg?")
}

func rStats(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	kernel.MustRun(`df <- data.frame(n = c(1, 1, NA, 4), s = c("b", "a", "b", NA), f = factor(c("u", "u", "v", "u")),
		d = as.Date("2024-01-01") + c(0, 2, 4, 6), ok = c(TRUE, FALSE, TRUE, TRUE), none = NA)
		big <- rep(1L, 3e5); big[3000] <- NA; big[3001] <- 7L; huge <- 1:1e12`)
	want(t, "df", rows(l.value(t, inspect.ValueRequest{Name: "df", Stats: true}).Stats), `column|dtype|nulls|distinct|min|max|mean|most frequent
n|numeric|1|2|1|4|2|1 (2)
s|character|1|2|"a"|"b"||"b" (2)
f|factor|0|2||||u (3)
d|Date|0|4|2024-01-01|2024-01-07|2024-01-04|
ok|logical|0|2|FALSE|TRUE|0.75|TRUE (3)
none|logical|4|0||||`)
	big := l.value(t, inspect.ValueRequest{Name: "big", Stats: true})
	wantIn(t, "big", rows(big.Stats), "value|integer|1|1|1|7|1.00002|1 (100000)")
	wantIn(t, "big", fmt.Sprint(big.Notes), "For integer columns, nulls, min, max and mean are of all rows.")
	wantIn(t, "huge", fmt.Sprint(l.value(t, inspect.ValueRequest{Name: "huge", Stats: true}).Notes), "100000 of 1000000000000 rows")
}

func rEnvironment(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	for filter, name := range map[string]string{"": "IRkernel", "LINT*": "lintr"} {
		environment, err := l.Environment(patient(t), inspect.EnvironmentRequest{Filter: filter})
		want(t, "the error", err, nil)
		version := kernel.MustRun(fmt.Sprintf("cat(packageDescription(%q)$Version)", name)).Stdout
		if !slices.Contains(environment.Packages, inspect.Package{Name: name, Version: version}) {
			t.Errorf("%s %s is not among %v", name, version, environment.Packages)
		}
		want(t, "the process", environment.Language+" "+environment.Version+" "+environment.Directory,
			kernel.MustRun(`cat("R", format(getRversion()), getwd())`).Stdout)
	}
	none, err := l.Environment(patient(t), inspect.EnvironmentRequest{Filter: "no such"})
	want(t, "no match", fmt.Sprint(none.Packages, err), "[] <nil>")
	want(t, "lintr loaded", kernel.MustRun(`cat(isNamespaceLoaded("lintr"))`).Stdout, "FALSE")
	_, err = l.Stack(patient(t), inspect.StackRequest{})
	wantError(t, err, inspect.ErrUnsupported, "no stack to show")
	_, err = l.History(patient(t))
	wantError(t, err, inspect.ErrUnsupported, "keeps no record")
}

func (l *looker) draw(t *testing.T, name string) ([]byte, error) {
	t.Helper()
	var answer struct {
		Bundle map[string][]byte `json:"bundle"`
	}
	err := probecall.Ask(patient(t), l.Inspector, "draw", map[string]string{"name": name}, &answer)
	return answer.Bundle["image/png"], err
}

func rDraw(t *testing.T, kernel *kerneltest.Kernel, l *looker) {
	kernel.MustRun(`p <- ggplot2::ggplot(mtcars, ggplot2::aes(wt, mpg)) + ggplot2::geom_jitter()
		broken <- p + ggplot2::aes(colour = nowhere); circle <- grid::circleGrob(); n <- 1
		endless <- p + ggplot2::aes(colour = { repeat NULL })
		plot(1:3); recorded <- recordPlot(); last <- ggplot2::ggplot(); ggplot2::set_last_plot(last); set.seed(1)
		page <- tempfile(); pdf(page, compress = FALSE); own <- dev.cur(); plot(1:3)`)
	const state = `cat(.Random.seed, dev.list(), identical(ggplot2::last_plot(), last), dir(tempdir()))`
	before, seen := kernel.MustRun(state).Stdout, len(kernel.Messages())
	for _, name := range []string{"p", "circle", "recorded"} {
		data, err := l.draw(t, name)
		want(t, "the error", err, nil)
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want(t, name+"'s size", picture.Bounds().Max.String(), "(840,840)")
		if len(data) < 3000 {
			t.Errorf("%s is blank: %d bytes", name, len(data))
		}
	}
	_, err := l.draw(t, "broken")
	wantError(t, err, inspect.ErrInvalid, "nowhere")
	_, err = l.draw(t, "n")
	wantError(t, err, inspect.ErrUnsupported, "cannot be drawn")
	if probecall.Ask(brief(t), l.Inspector, "draw", map[string]string{"name": "endless"}, new(any)) == nil {
		t.Error("an endless plot was drawn")
	}
	want(t, "the state", kernel.MustRun(state).Stdout, before)
	wantQuiet(t, kernel.Messages()[seen:])
	finished := kernel.MustRun(`invisible(dev.set(own)); lines(3:1); invisible(dev.off())
		cat(sum(grepl("/Type /Page ", readLines(page), useBytes = TRUE)))`)
	want(t, "pages of the half-built plot", finished.Stdout, "1")
}

// wantQuiet checks that our requests showed the person only their status and a short source.
func wantQuiet(t *testing.T, messages []kerneltest.Message) {
	t.Helper()
	for _, m := range messages {
		if m.ParentUsername == kernelproto.Username && m.Type != "status" && (m.Type != "execute_input" || len(m.Text("code")) > 400) {
			t.Errorf("the person was sent %+v", m)
		}
	}
}
