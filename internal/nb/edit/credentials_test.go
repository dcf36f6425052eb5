package edit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const (
	password   = "Tr0ub4dor-x91"
	assignment = `password = "` + password + `"`
	privateKey = "k = '''-----BEGIN PRIVATE" + " KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\nVJTUt9Us8cKjMzEfYyjiWA4R4M2bS1GB4t7NXp98C3SC6dVMvDui\n-----END PRIVATE KEY-----'''"
)

func TestCredentialsAreNeitherOverwrittenNorRevealed(t *testing.T) {
	const overwritten, revealed = "in place of a credential", "would reveal a credential"
	use := `login("` + password + `")`
	for name, c := range map[string]struct {
		sources  []string
		requests []Request
		refusal  string
	}{
		"whole":             {[]string{assignment}, []Request{whole("a", `p = f("[REDACTED]")`)}, overwritten},
		"old and new":       {[]string{assignment}, []Request{swap("a", `"[REDACTED]"`, `'[REDACTED]'`)}, overwritten},
		"delete and insert": {[]string{assignment}, []Request{add("", `f("[REDACTED]")`), remove("a")}, overwritten},
		"a copy":            {[]string{assignment, use}, []Request{add("", `login("[REDACTED]")`)}, overwritten},
		"after a delete":    {[]string{"x"}, []Request{add("", `password = "[REDACTED]"`)}, overwritten},
		"beside the word":   {[]string{assignment + " # [REDACTED]"}, []Request{whole("a", `p = "[REDACTED]"`)}, overwritten},
		"half a marker":     {[]string{assignment}, []Request{swap("a", `"[RED`, `"`)}, "part of a redacted"},
		"a key's lines":     {[]string{privateKey}, []Request{swap("a", "[REDACTED]", "")}, "part of a redacted"},
		"the name":          {[]string{assignment}, []Request{swap("a", "password", "p")}, revealed},
		"the name, by half": {[]string{assignment}, []Request{swap("a", "pass", "pa"), swap("a", "word", "w")}, revealed},
		"a URL's scheme":    {[]string{`u = "postgres://me:` + password + `@db/x"`}, []Request{swap("a", "postgres://", "")}, revealed},
		"another cell":      {[]string{assignment, use}, []Request{remove("a")}, revealed + " in cell id=b"},
		"an output":         {[]string{assignment, "print(p) => " + password}, []Request{whole("a", "")}, "in the output of cell id=b"},
		"known by output":   {[]string{"cfg => " + assignment, use}, []Request{{Op: Replace, Cell: "a", Type: "raw"}}, revealed},

		"around it":       {[]string{"x = 1\n" + assignment + "\ny = 2"}, []Request{swap("a", "x = 1", "x = 100"), swap("a", "y = 2", "")}, ""},
		"after a key":     {[]string{privateKey + "\ny = 2"}, []Request{swap("a", "y = 2", "y = 3")}, ""},
		"a variable":      {[]string{assignment}, []Request{swap("a", `"[REDACTED]"`, `os.environ["P"]`)}, ""},
		"every use":       {[]string{assignment, use}, []Request{remove("a"), whole("b", "login(p)")}, ""},
		"a move":          {[]string{assignment, use}, []Request{{Op: Move, Cell: "a", After: "b"}}, ""},
		"the word itself": {[]string{assignment, `m = "[REDACTED]"`}, []Request{whole("b", `mask = "[REDACTED]"`), add("", `s.replace(n, "[REDACTED]")`)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, after, err := Resolve(cellsOf(t, notebookOf(5, c.sources...)), c.requests, allShown, nil)
			if c.refusal != "" {
				requireFault(t, err, fault.InvalidInput, c.refusal)
				return
			}
			must(t, err)
			equal(t, strings.Contains(fmt.Sprint(Redacted(after, nil)), password), false)
		})
	}
}

func TestEditingAroundACredentialKeepsIt(t *testing.T) {
	data, _ := edited(t, notebookOf(5, assignment+"\n"+privateKey+"\nx = 1"), swap("a", "x = 1", "x = 2"))
	equal(t, sourcesOf(cellsOf(t, data)), []string{assignment + "\n" + privateKey + "\nx = 2"})
}

// The same batch meets two notebooks that differ only in their credential, and guesses one of them.
func TestAGuessGetsTheSameAnswerRightOrWrong(t *testing.T) {
	for _, requests := range [][]Request{
		{swap("a", password, "x")},
		{swap("a", `"Tr0`, `"`)},
		{swap("b", password[:8], "x")},
		{swap("a", "\nz", "\nz = 'Tr0u'"), swap("a", "Tr0u", "")},
		{add("", "f('"+password+"')"), swap("b", "login", "enter")},
		{whole("a", assignment)},
		{add("", assignment), swap("a", "password", "p")},
	} {
		var answers []string
		for _, value := range []string{password, "c0rrect-H0rse"} {
			cells := cellsOf(t, notebookOf(5, `password = "`+value+"\"\nz", `login("`+value+`")`))
			_, _, err := Resolve(cells, requests, allShown, nil)
			answers = append(answers, fmt.Sprint(err))
		}
		equal(t, answers[0], answers[1])
	}
	equal(t, cellsOf(t, notebookOf(4, assignment))[0].ID, cellsOf(t, notebookOf(4, `password = "c0rrect-H0rse"`))[0].ID)
}
