package journal

import (
	"testing"

	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestTheDebuggersStartingNoticeIsLeftOut(t *testing.T) {
	const (
		first = `0.01s - Debugger warning: It seems that frozen modules are being used, which may\n`
		rest  = `0.00s - make the debugger miss breakpoints. Please pass -Xfrozen_modules=off\n0.00s - to python to disable frozen modules.\n` +
			`0.00s - Note: Debugging will proceed. Set PYDEVD_DISABLE_FILE_VALIDATION=1 to disable this validation.\n`
	)
	for _, c := range []struct {
		parent, text string
		matters      bool
	}{
		{"", first + rest, false},
		{"", first, false},
		{"kernel_info_request", rest, false},
		{"", first + `a startup file failed\n`, true},
		{"", `\n`, true},
		{"execute_request", first + rest, true},
	} {
		m := &kernelproto.Message{
			Header: kernelproto.Header{Type: "stream"}, Parent: kernelproto.Header{Type: c.parent},
			Content: []byte(`{"name":"stderr","text":"` + c.text + `"}`),
		}
		if got := Matters(m); got != c.matters {
			t.Errorf("Matters = %t for %+v", got, c)
		}
	}
}
