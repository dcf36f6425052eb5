package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/dev/compat"
)

func keptJournal(format int) string {
	return filepath.Join("..", "..", "..", "..", "testdata", "stored", fmt.Sprintf("journal-v%d", format), "journal")
}

// playSample has every kind of record, and a snapshot that the records after it depend on.
func playSample(t *testing.T) *fixture {
	f := newFixture(t)
	f.position.Since = time.Unix(1_700_000_000, 0)
	f.Add(Record{Kind: KindSession, Session: "kernel"})
	f.send("a", "execute_input", `{"code":"plot()\n1 / 0","execution_count":1}`)
	f.plot("first")
	f.send("a", "error", `{"ename":"ZeroDivisionError","evalue":"division by zero","traceback":["line 2"]}`)
	f.send("a", "status", `{"execution_state":"idle"}`)
	f.send("quiet", "status", `{"execution_state":"busy"}`)
	f.send("b", "execute_input", `{"code":"train()","execution_count":2}`)
	f.send("b", "display_data", `{"data":{"image/png":"b2xk"},"transient":{"display_id":"d"}}`)
	f.send("b", "stream", `{"name":"stdout","text":"10%\r"}`)
	f.send("b", "display_data", `{"data":{"application/vnd.plotly.v1+json":{"data":[{"type":"bar","y":[1,2]}]}}}`)
	f.listInWidget("one")
	f.send("slider", "comm_msg", `{"comm_id":"w","data":{"state":{"msg_id":"slider"}}}`)
	f.send("slider", "clear_output", `{"wait":true}`)
	must(t, f.flush(true))
	f.send("quiet", "stream", `{"name":"stdout","text":"hidden"}`)
	f.send("b", "stream", `{"name":"stdout","text":"99%\n"}`)
	f.send("b", "update_display_data", `{"data":{"image/png":"bmV3"},"transient":{"display_id":"d"}}`)
	f.listInWidget("one", "two") // only the snapshot knows that "one" is not new
	f.Add(Record{Kind: KindTooLarge})
	f.Add(Record{Kind: KindDisconnect})
	f.Add(Record{Kind: KindRestart})
	f.Add(Record{Kind: KindSession, Session: "second"})
	f.send("c", "execute_input", `{"code":"6 * 7","execution_count":1}`)
	f.send("c", "display_data", `{"data":{"application/vnd.vegalite.v5+json":{"mark":"point"}}}`)
	f.send("c", "execute_result", `{"data":{"text/plain":"42"}}`)
	f.send("c", "status", `{"execution_state":"idle"}`)
	must(t, f.flush(false))
	return f
}

// listInWidget sends an Output widget's whole list of outputs, with the images as buffers.
func (f *fixture) listInWidget(images ...string) {
	var outputs, paths []string
	var buffers [][]byte
	for i, image := range images {
		outputs = append(outputs, `{"output_type":"display_data","data":{}}`)
		paths = append(paths, fmt.Sprintf(`["outputs",%d,"data","image/png"]`, i))
		buffers = append(buffers, []byte(image))
	}
	m := f.message("b", "comm_msg", fmt.Sprintf(`{"comm_id":"out","data":{"method":"update","state":{"outputs":[%s]},"buffer_paths":[%s]}}`,
		strings.Join(outputs, ","), strings.Join(paths, ",")))
	m.Buffers = buffers
	f.Add(Message(m))
}

// A kept journal is never written again. This makes one only for a new format number.
func TestTheCurrentFormatIsKept(t *testing.T) {
	f := playSample(t)
	dirs := compat.Samples(t, "journal", version, func(dir string) { must(t, os.WriteFile(filepath.Join(dir, "journal"), f.bytes(), 0o600)) })
	kept, written := decodeAll(t, filepath.Join(dirs[version-1], "journal")), decodeAll(t, f.path)
	requireFields(t, "", kept, written)
}

func decodeAll(t *testing.T, path string) (records []any) {
	data, err := os.ReadFile(path)
	must(t, err)
	reader, err := Open(path)
	must(t, err)
	defer reader.Close()
	for start := reader.offset; start < int64(len(data)); start = reader.offset {
		record, err := reader.Next()
		must(t, err)
		var fields map[string]any
		must(t, msgpack.Unmarshal(data[start+frameBytes:reader.offset], &fields))
		if record.Kind == KindSnapshot {
			var history any
			must(t, msgpack.Unmarshal(record.History, &history))
			fields["history"] = history
		}
		records = append(records, fields)
	}
	return records
}

// requireFields allows new fields, but none that is renamed or gone.
func requireFields(t *testing.T, path string, kept, written any) {
	switch kept := kept.(type) {
	case map[string]any:
		fields, _ := written.(map[string]any)
		for name, value := range kept {
			if _, ok := fields[name]; !ok {
				t.Fatalf("%s.%s is no longer written", path, name)
			}
			requireFields(t, path+"."+name, value, fields[name])
		}
	case []any:
		items, _ := written.([]any)
		equal(t, path+" length", len(items), len(kept))
		for i := range kept {
			requireFields(t, fmt.Sprintf("%s[%d]", path, i), kept[i], items[i])
		}
	}
}

func TestEveryKeptJournalOpens(t *testing.T) {
	for format := 1; format <= version; format++ {
		history := capture.New()
		position, err := Load(keptJournal(format), history)
		must(t, err)
		got := []string{fmt.Sprintf("since %d, session %s", position.Since.Unix(), position.Session)}
		for _, r := range history.Runs() {
			got = append(got, fmt.Sprintf("%s In[%d] %q %s %v %q %q %v old=%t", r.ID, r.Count, r.Code, r.Status, r.Duration, r.Output, r.Result, r.Error, r.BeforeRestart))
		}
		for _, image := range history.Images() {
			data, err := image.Formats[0].Bytes()
			must(t, err)
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s of %s %s %s %s", image.ID, image.RunID, image.Formats[0].MIME, data, image.Chart)))
		}
		equal(t, "contents", got, []string{
			"since 1700000000, session second",
			`rca97811 In[1] "plot()\n1 / 0" error 3s "" "" &{ZeroDivisionError division by zero line 2} old=true`,
			`r3e23e81 In[2] "train()" lost 0s "10%\n[Plotly chart: bar, y (2 values, 1 to 2)]\n99%\n[a message of over 64 MiB from the kernel was dropped here: show less at a time]\n" "" <nil> old=true`,
			`r2e7d2c0 In[1] "6 * 7" ok 3s "[Vega-Lite chart: point]\n" "42" <nil> old=false`,
			"i29c1b28 of rca97811 image/png first",
			"id6499b5 of r3e23e81 image/png new",
			`ib3af560 of r3e23e81 application/vnd.plotly.v1+json {"data":[{"type":"bar","y":[1,2]}]} Plotly chart: bar, y (2 values, 1 to 2)`,
			"ie33725d of r3e23e81 image/png one",
			"iab83ba9 of r3e23e81 image/png two",
			`i46ed3fd of r2e7d2c0 application/vnd.vegalite.v5+json {"mark":"point"} Vega-Lite chart: point`,
		})
	}
}
