package journal

import (
	"bytes"
	"testing"

	"github.com/kerneltap/kerneltap/capture"
)

func TestWidgetsAreRecordedWithoutPasswords(t *testing.T) {
	f := newFixture(t)
	send := func(kind, content string) {
		if record, ok := RecordOf(f.message("a", kind, content)); ok {
			f.Add(record)
		}
	}
	send("execute_input", `{"code":"form","execution_count":1}`)
	for _, kind := range []string{"Text", "Password"} {
		send("comm_open", `{"comm_id":"`+kind+`","target_name":"jupyter.widget","data":{"state":{"_model_name":"`+kind+
			`Model","_model_module":"@jupyter-widgets/controls","value":"first `+kind+`"}}}`)
		send("display_data", `{"data":{"application/vnd.jupyter.widget-view+json":{"model_id":"`+kind+`"}}}`)
	}
	last := f.Position().LastID
	for _, id := range []string{"Text", "Password", "unseen Password"} {
		send("comm_msg", `{"comm_id":"`+id+`","data":{"method":"echo_update","state":{"value":"typed `+id+`"}}}`)
	}
	for _, compact := range []bool{false, true} {
		must(t, f.flush(compact))
		history := capture.New()
		position, err := Load(f.path, history)
		must(t, err)
		equal(t, "output", history.Runs()[0].Output, "[widget] Text(value=\"typed Text\")\n[widget] Password()\n")
		equal(t, "where a reader of any release joins", position.LastID, last)
		equal(t, "a password is stored", bytes.Contains(f.bytes(), []byte(" Password")), false)
	}
}
