package nbfile

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func TestDisplays(t *testing.T) {
	data := []byte(`{"nbformat":4,"cells":[{"cell_type":"markdown"},
		{"cell_type":"code","execution_count":7,"outputs":[
			{"output_type":"stream","text":"vegaEmbed"},
			{"output_type":"execute_result","data":{"text/plain":"1","text/html":"1"}},
			{"output_type":"display_data","data":{"image/svg+xml":["a\n","b"],"application/json":["c","d"]},"metadata":{"image/png":{}}}]},
		{"cell_type":"code","outputs":[
			{"output_type":"display_data","data":{"application/vnd.plotly.v1+json":{"data": []},"application/json":NaN}},
			{"output_type":"display_data","data":{"text/html":["vegaEmbed","()"]}}]}]}`)
	all := []string{
		`2 7 {"application/json":["c","d"],"image/svg+xml":"a\nb"}`,
		`3 0 {"application/vnd.plotly.v1+json":{"data":[]}}`,
		`3 0 {"text/html":"vegaEmbed()"}`,
	}
	for cell, want := range [][]string{all, nil, all[:1], all[1:]} {
		displays, err := Displays(data, cell)
		var got []string
		for _, d := range displays {
			got = append(got, fmt.Sprintf("%d %d %s", d.Cell, d.Count, d.Bundle))
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("cell %d: %v\n%s", cell, err, diff)
		}
	}
	if _, err := Displays(data, 4); err == nil || fault.Of(err, "").Code != fault.NotFound {
		t.Errorf("a cell past the end gave %v", err)
	}
}
