package cellgraph

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/notebook"
)

func TestNamesStayText(t *testing.T) {
	const name = "a\"]|<b>`%%{x}\\\n&#"
	view := View{Graph: notebook.Graph{Edges: []notebook.Edge{{From: 1, To: 2, Names: []string{name, "__x__", "größe_1"}}}, Unknown: []string{name}}}
	for got, want := range map[string]string{
		view.Mermaid(""): `  c1 -->|"a#34;#93;#124;#60;b#62;#96;#37;#37;#123;x#125;#92;#10;#38;#35;, #95;#95;x#95;#95;, größe_1"| c2` +
			"\n  %% Unknown: a?]|?b??%%?x???&#.",
		view.DOT(""): "  c1 -> c2 [label=\"a\\\"]|<b>`%%{x}\\\\ &amp;#, __x__, größe_1\"];\n  // Unknown: a?]|?b??%%?x???&#.\n}",
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("got:\n%s\nwant it to end:\n%s", got, want)
		}
	}
}
