package capture

import (
	"testing"

	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestALostErrorIsNeverOK(t *testing.T) {
	for note, lose := range map[string]func(*History){
		gapNote: (*History).NoteGap, tooLargeNote: (*History).NoteTooLarge, disconnectNote: (*History).Disconnected,
	} {
		f := newFeed()
		p := f.begin(cell("a"), 1, "a")
		f.print(p, "before\n")
		lose(f.History)
		f.idle(p)
		f.wantRuns(t, "1|a|unknown|before\n"+note+"\n")

		f.Recover([]Run{{Count: 1, Code: "a", Status: StatusUnknown}})
		equal(t, f.Runs()[0].Status, StatusUnknown)
		f.Recover([]Run{{Count: 1, Code: "a", Status: StatusError, Error: &Error{Name: "KeyError"}}})
		r := f.Runs()[0]
		equal(t, []any{r.Status, r.Error.Name, r.Incomplete}, []any{StatusError, "KeyError", true})
	}
}

func TestRunsAroundAGap(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	f.NoteGap()
	f.wantRuns(t, "1|a|unknown|"+gapNote+"\n")
	f.print(p, "on\n")
	f.wantRuns(t, "1|a|running|"+gapNote+"\non\n")
	f.send(p, "error", object{"ename": "E"})

	f.busy(cell("b"))
	f.NoteGap() // takes the end of one cell, and the start of the next
	f.print(cell("b"), "rest\n")
	f.idle(cell("b"))
	f.idle(f.begin(cell("c"), 3, "c"))
	f.wantRuns(t, "1|a|error|"+gapNote+"\non\n"+gapNote+"\n", "0||unknown|rest\n", "3|c|ok|")
}

func TestAPagesStaleCommsMakeNoRun(t *testing.T) {
	f := newFeed()
	f.Restarted()
	for kind, text := range map[string]string{
		"comm_msg":   "No such comm: 0a1b\nNo such comm: 2c3d\n",
		"comm_close": "[IPKernelApp] WARNING | No such comm: 0a1b\n",
		"comm_open":  "No such comm target registered: jupyter.widget.control\n",
	} {
		f.send(kernelproto.Header{ID: kind, Type: kind}, "stream", object{"name": "stderr", "text": text})
	}
	f.print(f.begin(cell("a"), 1, "a"), "No such comm: printed\n")
	f.wantRuns(t, "1|a|running|No such comm: printed\n")
}
