package rlang

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens/tokenstest"
)

func TestRead(t *testing.T) {
	tokenstest.Cases(t, Read, map[string]string{
		"library(a); require('b', quietly=TRUE)":   "import a; import b; 1 library(a); 1 require(b|quietly=TRUE); <b>",
		"library(p, character.only = TRUE)":        "1 library(p|character.only=TRUE)",
		"requireNamespace('a'); loadNamespace(p)":  "import a?; 1 requireNamespace(a); 1 loadNamespace(p); <a>",
		"pacman::p_load(a, b)":                     "import pacman; import a; import b; 1 pacman.p_load(a|b)",
		"data.table:::f(\n  x =\n 1e-3L,\n)":       "import data.table; 1 data.table.f(x=1e-3L)",
		`p <- r"-(C:\d)")-"`:                       `<C:\d)">; p:=C:\d)"`,
		"'a\\\\b' -> `my p`":                       `<a\b>; my p:=a\b`,
		"x %>%\n f(1) |> g()":                      "2 f(|1); 2 g()",
		"m$fit(x); m$a <- 1":                       "1 .fit(x)",
		"paste0(base, '/a'); file.path('/b', 'c')": "1 paste0(base|/a); 1 file.path(/b|c); +</a>; </b>; +<c>",
		"f <- function(a = 1) if (a) g(a)":         "1 g(a); f:=function(a = 1) if (a) g(a)",
		"f('open":                                  "1 f(); <>; unparsed",
	})
}

func TestValuesThatAreCalls(t *testing.T) {
	cell := Read("x <- f(g(1), g(2) + 1)")
	if arguments := cell.Calls[0].Arguments; cell.Assignments[0].Value.Call != 1 || arguments[0].Call != 2 || arguments[1].Call != 0 {
		t.Errorf("got %+v", cell)
	}
}

func TestCommentsAndStringsAreNotCode(t *testing.T) {
	tokenstest.Hidden(t, Read, "# hidden() '", "'\\' hidden()\n#'", `R"---[ ]" hidden() ]---"`, "`hidden() \"` <- 1", "a %hidden()'% b")
}

func TestHugeCellIsCutShort(t *testing.T) {
	if cell := Read("f()" + strings.Repeat(";", 1<<20) + "g()"); !cell.Unparsed || len(cell.Calls) != 1 {
		t.Errorf("got %+v", cell)
	}
}

var shapes = []string{"x <- a::f('s', k = 1) # c\n", "f(", "a <- ", "r\"-", "%\n", "`a`::", "1 -> b\n\n"}

func FuzzRead(f *testing.F)      { tokenstest.Fuzz(f, Read, shapes) }
func BenchmarkRead(b *testing.B) { tokenstest.Benchmark(b, Read, shapes) }
