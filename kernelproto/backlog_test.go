package kernelproto

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestGapsAreFoundOnlyBehindAFullQueue(t *testing.T) {
	const total = 1200
	for name, c := range map[string]struct {
		stalled    bool          // all arrive after the last was sent
		skip       int           // numbers left out before the last message, which is an idle
		skew       time.Duration // of the kernel's clock
		unnumbered bool
		want       []int
	}{
		"the reply's number":          {stalled: true, skip: 1},
		"the error and the reply":     {stalled: true, skip: 2, want: []int{total}},
		"replies to other clients":    {skip: 900},
		"a clock that is ahead":       {stalled: true, skip: 2, skew: time.Hour, want: []int{total}},
		"no numbers, and kept up":     {unnumbered: true},
		"no numbers, and fell behind": {stalled: true, unnumbered: true, want: []int{total}},
	} {
		var b backlog
		var got []int
		for i := range total + 1 {
			sent := time.Unix(1e9, int64(i)*1e6)
			m := &Message{Header: Header{ID: fmt.Sprint("s_1_", i), Type: "stream", Date: sent.Add(c.skew)}, Received: sent}
			if c.stalled && i > 0 {
				m.Received = sent.Add(time.Minute)
			}
			if i == total {
				m.Header.ID, m.Header.Type, m.Content = fmt.Sprint("s_1_", i+c.skip), "status", []byte(`{"execution_state":"idle"}`)
			}
			if c.unnumbered {
				m.Header.ID = newUUID()
			}
			if b.observe(m) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: gaps before %v, want %v", name, got, c.want)
		}
	}
}
