package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

func savedNotebook(t *testing.T, cells ...string) (*Notebook, string) {
	t.Helper()
	text := `{"nbformat":4,"nbformat_minor":4,"metadata":{},"cells":[` + strings.Join(cells, ",") + `]}`
	doc, err := ipynb.Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Prepare(doc, nil), text
}

func savedCell(count int, source, outputs string) string {
	return fmt.Sprintf(`{"cell_type":"code","metadata":{},"execution_count":%d,"source":%q,"outputs":[%s]}`, count, source, outputs)
}

func TestRunStateRules(t *testing.T) {
	n, _ := savedNotebook(t, savedCell(2, "a", ""), savedCell(0, "\nb", ""), savedCell(2, "c", ""), savedCell(0, "# note", ""),
		`{"cell_type":"markdown","metadata":{},"source":"","execution_count":1,"outputs":[{"output_type":"error"}]}`)
	wantFindings(t, "out_of_order", n, "3:1 In[2] is below In[2]")
	wantFindings(t, "unexecuted_cells", n, "2:2")
	wantFindings(t, "outputs_missing", n, "0:0")
	wantFindings(t, "no_kernel", n, "0:0")
	wantFindings(t, "saved_error", n)
	wantFindings(t, "nonstandard_format", n, "5:1 a count or outputs on a cell that is not code")

	n, _ = savedNotebook(t, savedCell(0, "a", ""), savedCell(0, "b", ""))
	wantFindings(t, "out_of_order", n)
	wantFindings(t, "no_kernel", notebookOf("python", "a"))
}

func TestSavedErrorPointsAtTheFailingLine(t *testing.T) {
	for _, traceback := range []string{`\u001b[32m----> 2\u001b[0m f(x)`, `---> 14 f(x)`, `  Cell In[7], line 2`, ` [1] top-level scope at In[7]:2`} {
		n, _ := savedNotebook(t, savedCell(7, "x = 1\nf(x)", `{"output_type":"error","ename":"E","evalue":"v\nw","traceback":["`+traceback+`"]}`))
		wantFindings(t, "saved_error", n, "1:2 E: v")
	}
}

func TestSecretInSourceAndLongOutput(t *testing.T) {
	token := "ghp_" + "q7Rk2mVx9LpT4bNc8WdY1sHf6JgZ3aUe5oKi"
	long := strings.Repeat(`line \u00e9\n`, 100_000)
	n, text := savedNotebook(t, savedCell(1, "x = 1\nt = '"+token+"'",
		`{"output_type":"stream","text":"`+long+token+`"},{"output_type":"display_data","data":{"image/png":"`+token+`"}}`))
	wantFindings(t, "secret", n, "1:2 GitHub token", "1:1 GitHub token")
	if got, want := runRule(t, "secret", n)[1].Offset, strings.Index(text, `\n`+token)+2; got != want {
		t.Errorf("offset %d, want %d", got, want)
	}
}

func TestUnexecutedCellsClaimsNoMoreThanTheFileShows(t *testing.T) {
	for count, says := range []string{"keeps no execution counts", "no saved run"} {
		n, _ := savedNotebook(t, savedCell(0, "# set up\n\nimport a", ""), savedCell(count, "a", `{"output_type":"stream","text":"1"}`))
		wantFindings(t, "unexecuted_cells", n, "1:3")
		if got := runRule(t, "unexecuted_cells", n)[0].Problem; !strings.Contains(got, says) {
			t.Errorf("count %d: %s", count, got)
		}
	}
}

func TestUnexecutedCellsIsInfoWithoutAnyCount(t *testing.T) {
	for count, want := range []string{Info, ""} {
		n, _ := savedNotebook(t, savedCell(0, "a = 1", ""), savedCell(count, "b = 1", ""))
		if got := runRule(t, "unexecuted_cells", n)[0].Severity; got != want {
			t.Errorf("count %d: severity %q", count, got)
		}
	}
}

func TestSecretInMetadata(t *testing.T) {
	token := "ghp_" + "q7Rk2mVx9LpT4bNc8WdY1sHf6JgZ3aUe5oKi"
	for metadata, want := range map[string][]string{
		`{"papermill":{"parameters":{"t":"TOKEN"}}}`:                             {"GitHub token (line 2 of the file)"},
		`{"widgets":{"state":{"a":{"state":{"value":"log in:\nTOKEN"}}}}}`:       {"GitHub token (line 2 of the file)"},
		`{"papermill":{"parameters":{"db_password":"Zx8!kq2Lw9"}}}`:              {"password (line 2 of the file)"},
		`{"papermill":{"parameters":{"password":null,"api_key":"YOUR_KEY"}}}`:    nil,
		`{"colab":{"authorship_tag":"ABX9TyOq7Rk2mVx9LpT4bNc8WdY1"},"id":"a1b"}`: nil,
	} {
		for cell, format := range []string{"{\"cells\":[],\n\"metadata\":%s}", "{\"cells\":[{\"cell_type\":\"raw\",\n\"metadata\":%s}]}"} {
			doc, err := ipynb.Read(fmt.Appendf(nil, format, strings.ReplaceAll(metadata, "TOKEN", token)))
			if err != nil {
				t.Fatal(err)
			}
			var places []string
			for _, subject := range want {
				places = append(places, fmt.Sprintf("%d:%d %s", cell, cell, subject))
			}
			wantFindings(t, "secret", Prepare(doc, nil), places...)
		}
	}
}

// A cell is c with a count, o with output, b with both, and - with neither.
func TestUnexecutedCellsAreInfoWhereCountsAreDropped(t *testing.T) {
	for _, c := range []struct{ platform, cells, severity string }{
		{"colab", "-b-b", Info}, {"", "-b-b", ""}, {"colab", "c-b", ""}, {"colab", "bb-", ""},
		{"", "co-o", Info}, {"", "co-", ""},
	} {
		doc := documentOf("python", slices.Repeat([]string{"x = 1"}, len(c.cells))...)
		doc.Platform = c.platform
		for i, saved := range c.cells {
			if saved == 'o' || saved == '-' {
				doc.Cells[i].Count = 0
			}
			if saved == 'o' || saved == 'b' {
				doc.Cells[i].Outputs = make([]ipynb.Output, 1)
			}
		}
		if found := runRule(t, "unexecuted_cells", Prepare(doc, nil)); len(found) == 0 || found[0].Severity != c.severity {
			t.Errorf("%q on %q: %v", c.cells, c.platform, found)
		}
	}
}
