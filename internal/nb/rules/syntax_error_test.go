package rules

import "testing"

func TestSyntaxError(t *testing.T) {
	n := notebookOf("python", "a = 1\ntotal = sum([1, 2", `print "n is", n`, "pip install x", "# note\n%%time\nb = 1", "%%R\na <- b c")
	wantFindings(t, "syntax_error", n, "1:2 `[` is never closed (cell 1, line 2)", "2:1 `print` as a statement (cell 2, line 1)",
		"4:2 a cell magic must be on the first line, even above comments (cell 4, line 2)")
	if got := runRule(t, "syntax_error", n)[1].Problem; got != "Cells in Python 2, which Python 3 cannot run" {
		t.Errorf("Python 2 is called %q", got)
	}
	wantFindings(t, "syntax_error", notebookOf("r", "a <- function(b) { b }"))
}

func TestSyntaxThatTheSettingAllows(t *testing.T) {
	doc := documentOf("python", "#@title A form\n%%time\nb = 1", "b", "on purpose")
	doc.Platform, doc.Cells[2].Tags = "colab", []string{"raises-exception"}
	wantFindings(t, "syntax_error", Prepare(doc, nil))
	wantFindings(t, "undefined_name", Prepare(doc, nil))

	doc = documentOf("python", "%sql select *\nfrom a b", "%pip install a\n  b c", "%python\nb c")
	doc.Platform = "databricks"
	wantFindings(t, "syntax_error", Prepare(doc, nil), "3:2 unexpected `c` (cell 3, line 2)")

	wantFindings(t, "syntax_error", notebookOf("python", "%load_ext sage", "R.<x> = QQ[]"))
	wantFindings(t, "syntax_error", notebookOf("python", "sql select 1", "%load_ext sql", "sql select 1", "Some prose"),
		"1:1 unexpected `select` (cell 1, line 1)", "4:1 unexpected `prose` (cell 4, line 1)")
}
