package kernelproto

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestShortFractionsAreMicrosecondsOnlyFromXeus(t *testing.T) {
	const plain, dashed = "340838d8130e4396a36705f6022a3aec", "844d3bde-877e-43c5-a450-7545862ed880"
	for _, c := range []struct {
		id, seconds     string
		own, fromClient time.Duration
	}{
		{plain, "00.514Z", 514 * time.Microsecond, 514 * time.Millisecond},
		{plain, "00.99999Z", 99999 * time.Microsecond, 999990 * time.Microsecond},
		{plain, "00.0Z", 0, 0},
		{plain, "01Z", time.Second, time.Second},
		{plain, "00.272153Z", 272153 * time.Microsecond, 272153 * time.Microsecond},
		{plain, "00.000514Z", 514 * time.Microsecond, 514 * time.Microsecond},
		{plain, "00.5+00:00", 500 * time.Millisecond, 500 * time.Millisecond},
		{dashed, "00.514Z", 514 * time.Millisecond, 514 * time.Millisecond},
		{dashed, "00.994964553Z", 994964553, 994964553},
	} {
		header := fmt.Sprintf(`{"date":"1970-01-01T00:00:%s","msg_id":%q,"session":%[2]q,"msg_type":"status"}`, c.seconds, c.id)
		m, _, err := decodeParts(toBytes([]string{header, header, "{}", "{}"}), nil)
		if err != nil {
			t.Fatal(err)
		}
		if epoch := time.Unix(0, 0); m.Header.Date.Sub(epoch) != c.own || m.Parent.Date.Sub(epoch) != c.fromClient {
			t.Errorf("%s is %v, and as a parent %v", header, m.Header.Date, m.Parent.Date)
		}
	}
}

func TestTheWelcomeOfXeusIsDatedLikeItsOtherMessages(t *testing.T) {
	const header = `{"date":"1970-01-01T00:00:00.86848Z","msg_id":"53986fbe2c624a30bf88860f4cf588bb","session":"","msg_type":"iopub_welcome"}`
	m, _, err := decodeParts(toBytes([]string{header, "{}", "{}", "{}"}), nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := m.Header.Date.Sub(time.Unix(0, 0)); got != 86848*time.Microsecond {
		t.Errorf("it is dated %v", got)
	}
}

func TestNoKernelsMessageIsDatedAfterItArrives(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	// Each cell prints for a little over a second, and so at every size of fraction.
	for name, c := range map[string]struct {
		spec kerneltest.Spec
		code string
	}{
		"Xeus": {kerneltest.Xeus, "import time\nfor _ in range(110): print('.', flush=True); time.sleep(0.01)\nprint('end')"},
		"R":    {kerneltest.R, "for (i in 1:110) { message('.'); Sys.sleep(0.01) }; cat('end')"},
		"Deno": {kerneltest.Deno, "for (let i = 0; i < 110; i++) { console.log('.'); await new Promise((wake) => setTimeout(wake, 10)) }; console.log('end')"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sb := kerneltest.NewSandbox(t)
			kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, c.spec)})
			var heard, ended atomic.Bool
			client := newClient(zmqDialer(kernel.ConnectionFile, Options{}), Options{OnMessage: func(m *Message) {
				if m.Header.Date.After(m.Received) {
					t.Errorf("a %s dated %v arrived at %v", m.Header.Type, m.Header.Date, m.Received.UTC())
				}
				heard.Store(true)
				if strings.HasPrefix(describe(m), "stream:") && strings.Contains(describe(m), "end") {
					ended.Store(true)
				}
			}}, restartTimeout)
			t.Cleanup(client.Close)
			kerneltest.Eventually(t, "the subscription", func() bool { kernel.MustRun("1"); return heard.Load() })
			kernel.MustRun(c.code)
			kerneltest.Eventually(t, "the cell's last output", ended.Load)
		})
	}
}
