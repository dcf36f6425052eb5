package notebook

import "testing"

func TestAReprGivesWayToItsTable(t *testing.T) {
	const table = `"text/html":["<style>td {}</style><table><tr><th>a<th>b\n","<tr><td>1<td>2</table>"]`
	for bundle, want := range map[string]string{
		`"text/plain":["<pandas.io.formats.style.Styler at 0x7f>"],` + table:     "a\tb\n1\t2",
		`"text/plain":"<IPython.core.display.HTML object>",` + table:             "a\tb\n1\t2",
		`"text/plain":"a b",` + table:                                            "a b",
		`"text/plain":"<Figure size 6x4>","image/png":"",` + table:               "<Figure size 6x4>",
		`"text/plain":"<folium.Map at 0x7f>","text/html":"<script>f()</script>"`: "<folium.Map at 0x7f>",
	} {
		book, err := Parse([]byte(`{"nbformat":4,"cells":[{"cell_type":"code","outputs":[{"output_type":"execute_result","data":{` + bundle + `}}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := book.Cell(1).Outputs[0].Text; got != want {
			t.Errorf("%s reads as %q, want %q", bundle, got, want)
		}
	}
}
