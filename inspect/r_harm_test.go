package inspect_test

import (
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// inspectAll lists, then inspects each variable in every way, whether or not that is refused.
func (l *inspection) inspectAll(t *testing.T) {
	t.Helper()
	for _, v := range l.list(t).Variables {
		if v.Type == "function" || v.Type == "promise" || v.Type == "active binding" {
			continue
		}
		l.value(t, inspect.ValueRequest{Name: v.Name})
		l.value(t, inspect.ValueRequest{Name: v.Name, Page: true, Stats: true})
	}
}

func rRunsNoCode(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`.ran <- character(); .note <- function(what) { .ran[[base::length(.ran) + 1]] <<- what; 1 }
		vec <- structure(c(a = 1, b = 2), class = "trap"); rec <- structure(list(a = vec), class = "trap")
		mat <- structure(matrix(1:4, 2), class = "trap"); env <- structure(new.env(), class = "trap")
		day <- structure(1, class = c("trap", "Date")); fac <- structure(1L, levels = "u", class = c("trap", "factor"))
		df <- structure(list(v = vec), row.names = 1:2, class = c("trap", "data.frame"))
		fun <- structure(function(x) x, class = "trap"); code <- structure(quote(a + b), class = "trap")
		s4 <- setClass("Trap", contains = "numeric")(1:3)
		invisible(setMethod("length", "Trap", function(x) .note("S4 length")))
		invisible(setMethod("show", "Trap", function(object) .note("show")))
		delayedAssign("lazy", .note("promise")); makeActiveBinding("active", function() .note("active"), globalenv())
		delayedAssign("forced", as.double(1:1e6) + 1); invisible(forced)
		delayedAssign("lazy", .note("inner promise"), assign.env = env)
		r6 <- R6::R6Class("C", active = list(now = function() .note("R6 active")))$new()
		closure <- (function(given, used, absent, ...) { used; environment() })(.note("argument"), 1 + 1, , .note("dots"))
		for (.generic in c("length", "names", "dim", "dimnames", "format", "print", "[", "[[", "$", "as.character", "c",
			"as.list", "as.double", "is.na", "is.numeric", "levels", "unique", "toString", "as.environment", "Ops", "rep")) {
			.S3method(.generic, "trap", local({ generic <- .generic; function(...) .note(generic) }))
		}
		length <- names <- paste0 <- eval <- list <- ls <- get <- exists <- Find <- function(...) .note("rebound")
		format.numeric <- unique.character <- sort.character <- function(x, ...) { # IRkernel calls these too
			if ("serve(caller)" %in% as.character(sys.calls())) .note(.Generic)
			NextMethod()
		}
		.ran <- character()`)
	previews := l.previews(t)
	want(t, "lazy", previews["lazy"], "<promise, not yet evaluated>")
	want(t, "active", previews["active"], "<active binding, not called>")
	wantIn(t, "forced", previews["forced"], "1000000 values: [2, 3, ")
	want(t, "df", previews["df"], "2 rows x 1 column: v")
	want(t, "s4", previews["s4"], "3 values: [1, 2, 3]")
	l.inspectAll(t)
	l.value(t, inspect.ValueRequest{Name: "fun"})
	want(t, "closure", rows(l.value(t, inspect.ValueRequest{Name: "closure", Page: true}).Page),
		"|value\nabsent|<missing argument>\ngiven|<promise, not yet evaluated>\nused|2")
	for path, shown := range map[string]string{`rec$a[["b"]]`: "2", "df$v[1]": "1", "day[1]": "1970-01-02"} {
		want(t, path, l.value(t, inspect.ValueRequest{Name: path}).Repr, shown)
	}
	for _, path := range []string{"lazy", "active", "env$lazy", "r6$now", "closure$given$x"} {
		_, err := l.Value(patient(t), inspect.ValueRequest{Name: path})
		wantError(t, err, inspect.ErrUnsupported, "looking runs no such code")
	}
	want(t, "the code that ran", kernel.MustRun("cat(.ran)").Stdout, "")
	want(t, "the promise, used", kernel.MustRun("cat(lazy, .ran)").Stdout, "1 promise")
}

func rPrintsNoSubclass(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`fit <- lm(mpg ~ wt, mtcars); class(fit) <- c("mine", "lm")
		calls <- 0; coef.mine <- function(object, ...) calls <<- calls + 1`)
	wantIn(t, "fit", l.value(t, inspect.ValueRequest{Name: "fit"}).Repr, "-5.344")
	want(t, "the calls", kernel.MustRun("cat(calls)").Stdout, "0")
}

func rLeavesNoTrace(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`df <- mtcars; fit <- lm(mpg ~ wt, df); bad <- "\xff"; before <- NULL
		old <- options(warn = 2, OutDec = ",", digits = 3, scipen = -5)
		state <- function() list(ls(globalenv(), all.names = TRUE), search(), options(), geterrmessage(), warnings(),
			loadedNamespaces(), showConnections(), dev.list(), sink.number(), compiler::enableJIT(-1), Sys.getenv())
		invisible(state())`)
	count := kernel.MustRun(`before <- state(); "the last value"`).Count
	seen := len(kernel.Messages())
	l.inspectAll(t)
	want(t, "a number", l.value(t, inspect.ValueRequest{Name: "df$wt[1]"}).Repr, "2.62")
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "df$("})
	wantError(t, err, inspect.ErrInvalid, "does not parse")
	_, err = l.Environment(patient(t), inspect.EnvironmentRequest{Filter: "["})
	want(t, "the error", err, nil)
	want(t, "Remove", l.Remove(patient(t)), nil)
	after := kernel.MustRun(`cat(.Last.value, all.equal(before, state())); options(old)`)
	want(t, "the state", after.Stdout, "the last value TRUE")
	want(t, "the count", after.Count, count+1)
	wantQuiet(t, kernel.Messages()[seen:])
}

// A reference that outlived a look would make R copy the whole vector at its next change.
func rCopiesNothing(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`x <- runif(1e5); m <- matrix(0, 100, 100); x[1] <- 0; m[1] <- 0
		.at <- function() cat(data.table::address(x), data.table::address(m))`)
	before := kernel.MustRun(".at()").Stdout
	l.list(t)
	want(t, "the addresses", kernel.MustRun("x[1] <- 1; m[1] <- 1; .at()").Stdout, before)
}

func rBusy(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun("x <- 1")
	l.list(t)
	cell := kernel.Hold("x <- 2", "")
	l.await(t, func(s kernelproto.Status) bool { return s.State == kernelproto.Busy })
	seen := len(kernel.Messages())
	earlier := l.list(t)
	want(t, "the earlier answer has a time", earlier.AsOf.IsZero(), false)
	want(t, "x then", earlier.Variables[0].Preview, "1")
	late := attach(t, kernel, inR)
	for _, each := range []*inspection{l, late} {
		_, err := each.Value(patient(t), inspect.ValueRequest{Name: "x"})
		wantError(t, err, inspect.ErrBusy, "only between cells")
	}
	cell.Release()
	cell.Wait()
	kernel.MustRun("NULL")
	for _, m := range kernel.Messages()[seen:] {
		if m.ParentUsername == kernelproto.Username && m.Text("execution_state") != "idle" {
			t.Errorf("a request was queued behind the cell: %+v", m)
		}
	}
	want(t, "x now", late.previews(t)["x"], "2")
}

// wantQuiet checks that our requests showed the user only their status and a short source.
func wantQuiet(t *testing.T, messages []kerneltest.Message) {
	t.Helper()
	for _, m := range messages {
		if m.ParentUsername == kernelproto.Username && m.Type != "status" && (m.Type != "execute_input" || len(m.Text("code")) > 400) {
			t.Errorf("the user was sent %+v", m)
		}
	}
}
