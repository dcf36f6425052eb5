package julia

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens/tokenstest"
)

func TestRead(t *testing.T) {
	tokenstest.Cases(t, Read, map[string]string{
		"using A,\n B.C":                    "import A A=A *=A; import B C=B.C *=B.C",
		"import A as B; using C: d!, @e":    "import A B=A; import C d!=C.d! @e=C.@e",
		"import ..A":                        "import  A=A",
		"module M end\nimport M":            "import  M=M",
		"try import A catch end; import B":  "import A? A=A; import B B=B",
		"Random.seed!(1); a!=f(2)":          "1 Random.seed!(1); 1 f(2)",
		"@time f.(2rand(); k=nothing)":      "1 f(2rand()|k=nothing); 1 rand()",
		`p = "$a/$(f(")"))\$"`:              "<{}/{}$>; p:={}/{}$",
		`raw"C:\n"; r"/a/b"i`:               `<C:\n>`,
		`a * "/b"; joinpath("/c", "d")`:     "1 joinpath(/c|d); +</b>; </c>; +<d>",
		"\"\"\"\ndoc\n\"\"\"\nfunction f()": "",
		"run(`ls 'a b'`)":                   "1 run(`ls 'a b'`); $ ls|a b",
		"# c\n] add A, B":                   "$ ]|add|A|B",
		`pkg"add A"`:                        "$ ]|add|A",
		";cd /a":                            "$ cd|/a",
		"?rand(":                            "",
		"#= open":                           "unparsed",
	})
}

func TestCommentsAndStringsAreNotCode(t *testing.T) {
	tokenstest.Hidden(t, Read, "#= #= =#\nhidden() =#", "# hidden() \"", "x = a' * b'' + '\"' + '\\''", "[a' '(']",
		"s = \"\"\" \" hidden()\n\"\"\"", `r"\" $( hidden()"`, `"$(a["k"]) hidden()"`, "`echo hidden()`")
}

var shapes = []string{"x = A.f(\"s$a\", 'c')' # c\n", "f(", "a = ", "\"$(", "#=", "using A: b, ", "`a` ", "] a\n"}

func FuzzRead(f *testing.F)      { tokenstest.Fuzz(f, Read, shapes) }
func BenchmarkRead(b *testing.B) { tokenstest.Benchmark(b, Read, shapes) }
