package edit

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const jupyterCell = `  {
   "cell_type": "code",
   "execution_count": 3,
   "id": "a",
   "metadata": {},
   "outputs": [
    {
     "name": "stdout",
     "output_type": "stream",
     "text": [
      "é\n",
      "<b>"
     ]
    }
   ],
   "source": [
    "x = 1\n",
    "x"
   ]
  }`

const insertedCell = `  {
   "cell_type": "code",
   "execution_count": null,
   "id": "new",
   "metadata": {},
   "outputs": [],
   "source": [
    "é < 1\n",
    "y"
   ]
  }`

func jupyterFile(cells ...string) string {
	list := "[]"
	if len(cells) > 0 {
		list = "[\n" + strings.Join(cells, ",\n") + "\n ]"
	}
	return "{\n \"cells\": " + list + ",\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"
}

func TestNewTextFollowsTheFile(t *testing.T) {
	reindent := func(unit, colon string) func(string) string {
		return func(text string) (result string) {
			for line := range strings.Lines(text) {
				content := strings.TrimLeft(line, " ")
				result += strings.Repeat(unit, len(line)-len(content)) + strings.Replace(content, `": `, `"`+colon, 1)
			}
			return result
		}
	}
	for name, restyle := range map[string]func(string) string{
		"Jupyter":   strings.Clone,
		"CRLF":      strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":       func(text string) string { return byteOrderMark + text },
		"tabs":      reindent("\t", " : "),
		"no indent": reindent("", ": "),
		"compact":   func(text string) string { return strings.ReplaceAll(reindent("", ":")(text), "\n", "") },
		"one line": func(text string) string {
			return strings.NewReplacer(",\n", ", ", "\n", "").Replace(reindent("", ": ")(text))
		},
		"escapes": strings.NewReplacer("é", `\u00e9`, "<", `\u003c`, ">", `\u003e`).Replace,
	} {
		t.Run(name, func(t *testing.T) {
			check := func(before, want string, requests ...Request) {
				t.Helper()
				got, _ := edited(t, []byte(restyle(before)), requests...)
				equal(t, string(got), restyle(want))
			}
			one := jupyterFile(jupyterCell)
			check(one, jupyterFile(jupyterCell, insertedCell), add("", "é < 1\ny"))
			check(one, jupyterFile(insertedCell, jupyterCell), add(Top, "é < 1\ny"))
			check(one, strings.Replace(one, "x = 1", "é = 2", 1), swap("a", "x = 1", "é = 2"))
			check(one, jupyterFile(), remove("a"))
			check(jupyterFile(), jupyterFile(strings.Replace(insertedCell, "é <", "e +", 1)), add("", "e + 1\ny"))
			check(jupyterFile(jupyterCell, insertedCell), jupyterFile(insertedCell, jupyterCell), Request{Op: Move, Cell: "a", After: "new"})
		})
	}
}

func TestCellsKeepTheirOwnForm(t *testing.T) {
	const code = `{"cell_type":"code","source":"a","metadata":{"k":NaN},"execution_count":1,"outputs":[]}`
	retype := func(to string) Request { return Request{Op: Replace, Type: to} }
	for name, c := range map[string]struct {
		before  string
		request Request
		want    string
	}{
		"key order, a string, no id": {code, add("", "b\nc"), code + `,{"cell_type":"code","source":"b\nc","metadata":{},"execution_count":null,"outputs":[]}`},
		"to Markdown":                {code, retype("markdown"), `{"cell_type":"markdown","source":"a","metadata":{"k":NaN}}`},
		"to code": {`{"attachments":{},"cell_type":"raw","metadata":{},"source":[]}`, retype("code"),
			`{"cell_type":"code","execution_count":null,"metadata":{},"outputs":[],"source":[]}`},
		"untouched lines": {`{"cell_type":"raw","source":["\ud800\/\r\n","b\r","c"]}`, swap("", "c", "d\ne"),
			`{"cell_type":"raw","source":["\ud800\/\r\n","b\r","d\r\n","e"]}`},
		"a repeat in an output": {`{"cell_type":"code","source":"a","outputs":[{"output_type":"stream","output_type":"stream"}]}`, whole("", "b"),
			`{"cell_type":"code","source":"b","outputs":[{"output_type":"stream","output_type":"stream"}]}`},
		"no source": {`{"cell_type":"raw"}`, whole("", "a\t\x01"), `{"cell_type":"raw","source":["a\t\u0001"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(cells string) []byte { return []byte(`{"nbformat":4,"nbformat_minor":2,"cells":[` + cells + `]}`) }
			if c.request.Op == Replace {
				c.request.Cell = cellsOf(t, file(c.before))[0].ID
			}
			got, _ := edited(t, file(c.before), c.request)
			equal(t, string(got), string(file(c.want)))
		})
	}
}

func TestUnsafeFilesAreRefusedWithTheCause(t *testing.T) {
	good := jupyterFile(jupyterCell)
	change := func(old, text string) string { return strings.Replace(good, old, text, 1) }
	utf16 := "\xff\xfe" + strings.Join(strings.Split(change("é", "e"), ""), "\x00") + "\x00"
	for _, c := range [][2]string{
		{`{"nbformat":3,"worksheets":[{"cells":[]}]}`, "older than 4"},
		{change(`"nbformat": 4`, `"nbformat": 5`), "newer than 4"},
		{utf16, "not in UTF-8"},
		{utf16[2:], "not in UTF-8"},
		{change("é", "\xe9"), "not in UTF-8"},
		{change(`"id"`, `"source": "", "id"`), "repeated key"},
		{change(`"nbformat"`, `"cells": [], "nbformat"`), "repeated key"},
		{change(`"nbformat"`, `"worksheets": [], "nbformat"`), "worksheets"},
		{change(`"id"`, `"input": "", "id"`), "id=a is malformed"},
	} {
		_, _, err := Apply([]byte(c[0]), []Step{{Op: Replace, Cell: "a", Expect: "x = 1\nx"}})
		requireFault(t, err, fault.Unsupported, c[1])
	}
	_, _, err := Apply([]byte(good[:90]), nil)
	requireFault(t, err, fault.InvalidJSON, "cut short")
	_, _, err = Apply([]byte(good), []Step{{Op: Delete, Cell: "a", Expect: "x = 0"}})
	requireFault(t, err, fault.Conflict, "has changed")
	_, _, err = Apply([]byte(`{"cells":[{"cell_type":"markdown","id":"a","attachments":{"p.png":{}}}]}`), []Step{{Op: Replace, Cell: "a", Type: "code"}})
	requireFault(t, err, fault.InvalidInput, "attached images")
}

func TestSetOutputs(t *testing.T) {
	want := []byte(jupyterFile(jupyterCell))
	cleared, err := SetOutputs(want, "a", 0, []byte("[]"))
	must(t, err)
	equal(t, bytes.Contains(cleared, []byte("null,\n   \"id\": \"a\",\n   \"metadata\": {},\n   \"outputs\": [],\n")), true)
	got, err := SetOutputs(cleared, "a", 3, []byte(`[{"output_type":"stream","text":"\u00e9\n<b>","name":"stdout"}]`))
	must(t, err)
	equal(t, string(got), string(want))

	_, err = SetOutputs(want, "a", 1, []byte("[1]"))
	requireFault(t, err, fault.InvalidInput, "array of objects")
	raw, _ := edited(t, want, Request{Op: Replace, Cell: "a", Type: "raw"})
	_, err = SetOutputs(raw, "a", 1, []byte("[]"))
	requireFault(t, err, fault.Conflict, "not a code cell")
}

func TestNewIsAsJupyterSavesIt(t *testing.T) {
	const metadata = "{\n  \"kernelspec\": {\n   \"display_name\": \"R \\\"4\\\"\",\n   \"language\": \"R\",\n   \"name\": \"ir\"\n  }\n }"
	equal(t, string(New("ir", `R "4"`, "R")), strings.Replace(jupyterFile(), "{}", metadata, 1))
}

func TestSetKernelKeepsTheLayout(t *testing.T) {
	python, err := SetKernel(New("ir", "R", "R"), Kernel{"python3", "Python", "python", []byte(`{"name": "python"}`)})
	must(t, err)
	equal(t, bytes.Contains(python, []byte("  },\n  \"language_info\": {\n   \"name\": \"python\"\n  }\n },\n")), true)
	back, err := SetKernel(python, Kernel{Name: "ir", DisplayName: "R", Language: "R"})
	must(t, err)
	equal(t, string(back), string(New("ir", "R", "R")))
}
