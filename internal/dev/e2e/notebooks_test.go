package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const fakeToken = "ghp_" + "u8Zk3Qm1Xw7Lp0Rt5Yb2Nc9Vd4Hf6Js8Ag1E"

// notebookOf returns a notebook, as Jupyter saves it, whose code cells ran in order and each printed "out".
func notebookOf(sources ...string) string {
	cells := []args{}
	for i, source := range sources {
		cells = append(cells, args{
			"cell_type": "code", "execution_count": i + 1, "metadata": args{}, "source": strings.SplitAfter(source, "\n"),
			"outputs": []args{{"output_type": "stream", "name": "stdout", "text": "out\n"}},
		})
	}
	return notebookOfCells(cells...)
}

func notebookOfCells(cells ...args) string {
	metadata := args{"kernelspec": args{"name": "python3", "display_name": "Python 3", "language": "python"}}
	text, _ := json.MarshalIndent(args{"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}, "", " ")
	return string(text)
}

func (r reply) decode(out any) reply {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.text), out); err != nil || r.isError {
		r.t.Fatalf("%v in:\n%s", err, r.text)
	}
	return r
}

func (r reply) failsAsJSON(code string) reply {
	r.t.Helper()
	if !r.isError || !json.Valid([]byte(r.text)) || !strings.HasPrefix(r.text, `{"ok":false,"error":{"code":"`+code+`","message":"`) {
		r.t.Errorf("want the error %s, got:\n%s", code, r.text)
	}
	return r
}

func TestAnalyzeCaptureAndCard(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	content := notebookOf("import rich\n!pip install tqdm", "import yaml\nopen('/home/ana/data.csv')")
	path := filepath.Join(sb.Workspace, "study", "a.ipynb")
	writeFile(t, path, content)
	writeFile(t, filepath.Join(sb.Workspace, "requirements.txt"), "rich\n")
	a := startAgent(t, sb)

	a.call("nb_analyze", args{"path": "study/a.ipynb"}).has(`"ok":true`, `"executionOrder":[1,2]`, `"seeds":[]`,
		`"imports":[{"module":"rich","cell":1},{"module":"yaml","cell":2}]`, `"paths":[{"path":"/home/ana/data.csv","cell":2}]`,
		`"code":"undeclared_import"`, `"locations":[{"cell":2,"line":2}]`)
	a.call("nb_analyze", args{"text": content}).has("runtime_install").lacks("undeclared_import")

	a.call("nb_capture", args{"path": path, "persist": false}).has(`"notebook":{"path":"study/a.ipynb"`).lacks("evidenceId")
	if _, err := os.Stat(filepath.Join(sb.Workspace, ".notebook-capture")); err == nil {
		t.Error("persist: false wrote to the store")
	}
	var captured args
	a.call("nb_capture", args{"path": "study/a.ipynb"}).decode(&captured).has(`"environment":[{"path":"requirements.txt"`)
	record := captured["recordPath"].(string)
	runCommand(t, sb, 0, "verify", record)

	before, _, _ := strings.Cut(content, "open('/home")
	line := 1 + strings.Count(before, "\n")
	region := `"startLine":` + strconv.Itoa(line)
	a.call("nb_card", args{"path": "study/a.ipynb"}).has(`"markdown":"#`, region)

	t.Log("a card for a capture describes the stored bytes, whatever the file has become")
	writeFile(t, path, notebookOf("1"))
	a.call("nb_card", args{"capture": captured}).has(region)
	a.call("nb_card", args{"capture": captured["capture"]}).has(region)
	requireParts(t, runCommand(t, sb, 1, "verify", captured["evidenceId"].(string)).stdout.String(), "study/a.ipynb", "changed")
}

func TestNotebookToolErrors(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	in := func(name string) string { return filepath.Join(sb.Workspace, name) }
	writeFile(t, in("../outside/private.ipynb"), notebookOf("1"))
	writeFile(t, in("real/a.ipynb"), notebookOf("1"))
	writeFile(t, in("big.ipynb"), notebookOf(strings.Repeat("1\n", 500)))
	writeFile(t, in("cut.ipynb"), notebookOf("1")[:60])
	writeFile(t, in("other.ipynb"), `{"name": "x"}`)
	writeFile(t, in("kerneltap.yaml"), "notebook: {maxBytes: 2000}")
	must(t, os.Symlink(in("../outside"), in("leak")))
	must(t, os.Symlink(in("real"), in("alias")))
	a := startAgent(t, sb)

	for path, code := range map[string]string{
		"../outside/private.ipynb": "PATH_ESCAPE", in("../outside/private.ipynb"): "PATH_ESCAPE", "../absent.ipynb": "PATH_ESCAPE",
		"leak/private.ipynb": "PATH_ESCAPE", "leak/absent.ipynb": "PATH_ESCAPE", "absent.ipynb": "NOT_FOUND", "real": "NOT_A_FILE",
		"big.ipynb": "TOO_LARGE", "cut.ipynb": "INVALID_JSON", "other.ipynb": "NOT_NOTEBOOK", "a\x00": "INVALID_INPUT",
	} {
		for _, tool := range []string{"nb_analyze", "nb_capture", "nb_card"} {
			a.call(tool, args{"path": path}).failsAsJSON(code)
		}
		if r := a.call("nb_read", args{"path": path}); !r.isError || !strings.HasPrefix(r.text, code+": ") {
			t.Errorf("nb_read of %s: %s", path, r.text)
		}
	}
	a.call("nb_analyze", args{"path": "alias/a.ipynb"}).has(`"ok":true`)
	a.call("nb_analyze", nil).failsAsJSON("INVALID_INPUT")
	a.call("nb_analyze", args{"path": "real/a.ipynb", "text": "{}"}).failsAsJSON("INVALID_INPUT")
	a.call("nb_analyze", args{"text": ""}).failsAsJSON("NOT_NOTEBOOK")
	a.call("nb_analyze", args{"text": strings.Repeat(" ", 2001)}).failsAsJSON("TOO_LARGE")
	a.call("nb_card", args{"capture": args{"notebook": 3}}).failsAsJSON("INVALID_INPUT")
	a.call("nb_card", args{"capture": args{}}).failsAsJSON("INVALID_INPUT")
	a.call("nb_read", args{"path": "real/a.ipynb", "outputs": "all"}).has("one of none, short, full")

	writeFile(t, in(".notebook-capture"), "in the way")
	a.call("nb_capture", args{"path": "real/a.ipynb"}).failsAsJSON("STORE_ERROR")

	writeFile(t, in("kerneltap.yaml"), "notebook: {enabled: false}")
	if list := string(startAgent(t, sb).request("tools/list", args{})); strings.Contains(list, "nb_") {
		t.Errorf("the notebook tools are still offered: %s", list)
	}
}

func TestLongAnswersStayJSON(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	var sources []string
	for i := range 1500 {
		sources = append(sources, fmt.Sprintf("import module%d\nopen('/home/ana/%s%d')", i, strings.Repeat("d", 150), i))
	}
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOf(sources...))
	a := startAgent(t, sb)

	var analyzed struct {
		Analysis struct{ Imports []any }
		Omitted  map[string]int
	}
	a.call("nb_analyze", args{"path": "a.ipynb"}).decode(&analyzed)
	if shown := len(analyzed.Analysis.Imports); shown == 0 || shown+analyzed.Omitted["imports"] != 1500 {
		t.Errorf("%d imports, with %v omitted", shown, analyzed.Omitted)
	}
	var captured, card args
	a.call("nb_capture", args{"path": "a.ipynb"}).decode(&captured).has(`"omitted":{`)
	a.call("nb_card", args{"path": "a.ipynb"}).decode(&card).has(`"omitted":{"locations":`)
	a.call("nb_card", args{"capture": captured}).decode(&card).has(`"ruleId":"absolute_paths"`)

	runCommand(t, sb, 0, "capture", "a.ipynb", "--json").decode(&captured)
	requireParts(t, fmt.Sprint(captured["capture"]), "module1499")
}

func TestReadingANotebook(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	picture := args{"output_type": "display_data", "metadata": args{}, "data": args{"image/png": strings.Repeat("iVBORw0K", 9000), "text/plain": "<Figure>"}}
	long := args{"output_type": "stream", "name": "stdout", "text": strings.Repeat("\x1b[1mrow\n", 1000)}
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOfCells(
		args{"cell_type": "markdown", "source": "# Title"},
		args{"cell_type": "code", "execution_count": 7, "source": "plot(\n  1)", "outputs": []args{picture}},
		args{"cell_type": "code", "source": "rows()", "outputs": []args{long}},
		args{"cell_type": "code", "source": strings.Repeat("é = 1\n", 9000), "outputs": []args{long}},
		args{"cell_type": "raw", "source": "last"},
	))
	a := startAgent(t, sb)
	read := func(more args) reply {
		more["path"] = "a.ipynb"
		return a.call("nb_read", more).lacks("iVBOR")
	}

	const want = "a.ipynb: 5 cells, python\ncell 1, markdown, id=ID\n  # Title\ncell 2, code, In[7], id=ID\n  plot(\n    1)\n> [image/png] <Figure>\n... and 3 more cells: pass offset=2."
	if got := regexp.MustCompile(`id=[\w-]+`).ReplaceAllString(read(args{"limit": 2}).text, "id=ID"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	read(args{"outputs": "none"}).lacks("> ").has("cell 5, raw")
	read(args{"offset": 2, "limit": 1}).has("pass outputs=full")
	if rows := strings.Count(read(args{"offset": 2, "limit": 1, "outputs": "full"}).text, "> row"); rows != 1000 {
		t.Errorf("%d rows in full", rows)
	}
	read(args{"offset": 3, "outputs": "full"}).has("cell 4, code", "characters cut", "> row")
	read(args{"offset": 9}).has("No cells from offset=9")
}

func TestASecretAppearsNowhere(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	padding := strings.Repeat("x", 165) // puts the token across the place where fields are cut
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOfCells(
		args{"cell_type": "markdown", "source": "Use " + fakeToken},
		args{
			"cell_type": "code", "execution_count": 1,
			"source": "!pip install git+https://" + fakeToken + "@example.org/r\nopen('/home/ana/" + padding + "/" + fakeToken + "')",
			"outputs": []args{
				{"output_type": "stream", "name": "stdout", "text": "token " + fakeToken},
				{"output_type": "error", "ename": "KeyError", "evalue": fakeToken, "traceback": []string{"KeyError: " + fakeToken}},
			},
		},
	))
	a := startAgent(t, sb)
	var texts []string
	for _, tool := range []string{"nb_read", "nb_analyze", "nb_capture", "nb_card"} {
		texts = append(texts, a.call(tool, args{"path": "a.ipynb"}).text)
	}
	for _, format := range []string{"text", "json", "markdown", "sarif"} {
		report := runCommand(t, sb, 1, "audit", "--format", format).stdout.String()
		requireParts(t, report, "secret")
		texts = append(texts, report)
	}
	records, _ := filepath.Glob(filepath.Join(sb.Workspace, ".notebook-capture", "records", "*"))
	record, err := os.ReadFile(records[0])
	must(t, err)
	for _, text := range append(texts, string(record), runCommand(t, sb, 0, "card", "a.ipynb").stdout.String()) {
		if strings.Contains(text, fakeToken[4:12]) {
			t.Errorf("the token is in:\n%s", text)
		}
	}
}
