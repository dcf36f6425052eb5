package notebook

import (
	"fmt"
	"strings"
	"testing"
)

func TestACredentialIsRedactedWhereverItRecurs(t *testing.T) {
	const value = "Tr0ub4" + "dor-3"
	data := strings.ReplaceAll(`{"nbformat":4,"cells":[
		{"cell_type":"code","source":"password = '§'\nprint(password)","outputs":[{"output_type":"stream","text":"§"}]},
		{"cell_type":"code","source":"login('§', '/home/ana/§')\n!pip install x --tag §","outputs":[
			{"output_type":"error","ename":"KeyError","evalue":"§","traceback":["§"]}]}]}`, "§", value)
	for name, show := range map[string]func(*Notebook) any{
		"analysis":     func(n *Notebook) any { return n.Analyze(Options{}) },
		"rule ignored": func(n *Notebook) any { return n.Analyze(Options{Ignore: []string{"secret"}}) },
		"cells":        func(n *Notebook) any { return []Cell{n.Cell(1), n.Cell(2)} },
		"excerpt":      func(n *Notebook) any { return n.SourceLine(Location{Cell: 2, Line: 1}) },
	} {
		book, err := Parse([]byte(data))
		if err != nil {
			t.Fatal(err)
		}
		if shown := fmt.Sprint(show(book)); strings.Contains(shown, value) || !strings.Contains(shown, "/home/ana/[REDACTED]") {
			t.Errorf("%s: %s", name, shown)
		}
	}
}

func TestAPasswordThatIsAWordIsRedactedOnlyByItsName(t *testing.T) {
	book := bookOf(t, "import mlflow\npassword = '"+"mlflow'")
	if got, want := book.Cell(1).Source, "import mlflow\npassword = '[REDACTED]'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
