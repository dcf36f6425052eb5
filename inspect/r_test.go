package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

var inR = inspect.Options{Kind: inspect.IRKernel}

// TestR shares one kernel, and empties it for each part.
func TestR(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, kerneltest.R)})
	l := attach(t, kernel, inR)
	l.subscribe(t, kernel)
	for _, part := range []struct {
		name string
		test func(*testing.T, *kerneltest.Kernel, *inspection)
	}{
		{"previews", rPreviews}, {"filter", rFilter}, {"changes", rChanges}, {"paths", rPaths}, {"values", rValues},
		{"pages", rPages}, {"stats", rStats}, {"environment", rEnvironment}, {"no code runs", rRunsNoCode},
		{"no subclass", rPrintsNoSubclass}, {"no trace", rLeavesNoTrace}, {"no copy", rCopiesNothing}, {"draw", rDraw}, {"busy", rBusy},
	} {
		kernel.MustRun("base::rm(list = base::ls(all.names = TRUE))")
		t.Run(part.name, func(t *testing.T) { part.test(t, kernel, l) })
	}
}

func rPreviews(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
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
		{`factor(c("u", NA, "v"))`, `factor = 3 values, 2 levels: ["u", NA, "v"]`},
		{`as.Date(c("2024-02-29", NA))`, `Date = 2 values: [2024-02-29, NA]`},
		{`as.POSIXct("2024-01-02 03:04:05", tz = "UTC")`, `POSIXct = 2024-01-02 03:04:05 UTC`},
		{`as.POSIXlt("2024-01-02 03:04:05", tz = "UTC")`, `POSIXlt = 2024-01-02 03:04:05 UTC`},
		{`strptime(c("2024-07-02", NA), "%F", tz = "Europe/Paris")`, `POSIXlt = 2 values: [2024-07-02 00:00:00 CEST, NA]`},
		{`as.POSIXlt(character())`, `POSIXlt = 0 values`},
		{`matrix(list(1, "a"), 1)`, `matrix = 1 x 2: list(1, "a")`},
		{`as.difftime(3, units = "days")`, `difftime = 3 days`},
		{`structure(2.5e-323, class = "integer64")`, `integer64 = 5`},
		{`table(c("a", "a", "b"))`, `table = 2 values: [a = 2, b = 1]`},
		{`matrix(1:4, 2)`, `matrix = 2 x 2 integer: [1, 2, 3, 4]`},
		{`cbind(user = "ana", city = "Oslo")`, `matrix = 1 x 2 character: columns user, city`},
		{`rbind(user = list("ana"), age = list(3))`, `matrix = 2 x 1 list: rows user, age`},
		{`array("a", c(1, 1, 2), list("r", NULL, c("p", "q")))`, `array = 1 x 1 x 2 character: layers p, q`},
		{`matrix("a", dimnames = list(NULL, NULL))`, `matrix = 1 x 1 character: ["a"]`},
		{`matrix(0, 0, 3)`, `matrix = 0 x 3 double: []`},
		{`strrep("\u00e9", 1e6)`, `character = "` + strings.Repeat("é", 96) + "..."},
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
		{`do.call("lm", list(mpg ~ wt, mtcars))`, "lm = lm(formula = mpg ~ wt, data = `<data.frame>`)"},
		{`paste0("\xff", strrep("a", 1e7))`, `character = "<ff>` + strings.Repeat("a", 92) + "..."},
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

func rFilter(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	want(t, "the total of none", l.list(t).Total, 0)
	kernel.MustRun("b.x <- 1; Abc <- 2; bax <- 3; `my var` <- 4; .tmp <- runif(1)")
	for request, names := range map[*inspect.ListRequest]string{
		{}: "Abc,b.x,bax,my var", {Offset: 2}: "bax,my var", {Offset: 9}: "", {Filter: "aB"}: "Abc",
		{Filter: "b.*"}: "b.x", {Filter: "b?x"}: "b.x,bax", {Filter: "[!b.]*"}: "Abc,my var", {Filter: `[(\`}: "",
		{Filter: "tmp"}: ".tmp", {Filter: ".*"}: ".tmp",
	} {
		listing, err := l.Variables(patient(t), *request)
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

func rChanges(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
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

func rEnvironment(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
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
