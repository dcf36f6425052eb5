package journal

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) { // far quicker on images
		return
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(capture.Format{})); diff != "" {
		t.Fatalf("%s: -want +got:\n%s", what, diff)
	}
}

// fixture plays a kernel to a Writer that is flushed by hand.
type fixture struct {
	*Writer
	t    *testing.T
	path string
	sent int
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "journal")}
	f.open()
	return f
}

func (f *fixture) open() {
	var err error
	f.Writer, err = Continue(f.path)
	must(f.t, err)
	f.t.Cleanup(f.file.close)
}

func (f *fixture) message(request, kind, content string) *kernelproto.Message {
	f.sent++
	date := time.Unix(1_700_000_000+int64(f.sent), 0)
	return &kernelproto.Message{
		Header:  kernelproto.Header{ID: fmt.Sprint("m", f.sent), Type: kind, Session: "kernel", Username: "kernel", Date: date},
		Parent:  kernelproto.Header{ID: request, Type: "execute_request", Session: "client", Username: "person", Date: date},
		Content: []byte(content), Received: date,
	}
}

func (f *fixture) send(request, kind, content string) {
	f.Add(Message(f.message(request, kind, content)))
}

func (f *fixture) print(text string) {
	f.send("a", "stream", fmt.Sprintf(`{"name":"stdout","text":%q}`, text))
}

func (f *fixture) plot(name string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(name))
	f.send("a", "display_data", `{"data":{"image/png":"`+encoded+`"}}`)
	return encoded
}

func (f *fixture) bytes() []byte {
	data, err := os.ReadFile(f.path)
	must(f.t, err)
	return data
}

func loaded(t *testing.T, path string) *capture.History {
	t.Helper()
	history := capture.New()
	_, err := Load(path, history)
	must(t, err)
	return history
}

func outputOf(history *capture.History) (text string) {
	for _, r := range history.Runs() {
		text += r.Output
	}
	return text
}

func sameHistory(t *testing.T, got, want *capture.History) {
	t.Helper()
	equal(t, "runs", got.Runs(), want.Runs())
	equal(t, "images", got.Images(), want.Images())
	equal(t, "summary", got.Summary(), want.Summary())
}

func TestATornRecordLosesOnlyItself(t *testing.T) {
	f := newFixture(t)
	f.print("one ")
	must(t, f.flush(false))
	start := len(f.bytes())
	f.print("two ")
	must(t, f.flush(false))
	whole := f.bytes()

	torn := [][]byte{append(bytes.Clone(whole[:start]), make([]byte, 4096)...)}
	for at := start; at < len(whole); at++ {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 0x41
		torn = append(torn, whole[:at], flipped)
	}
	for _, data := range torn {
		f.file.close()
		must(t, os.WriteFile(f.path, data, 0o600))
		equal(t, "output", outputOf(loaded(t, f.path)), "one ")
		f.open()
		f.print("three")
		must(t, f.flush(false))
		equal(t, "continued output", outputOf(loaded(t, f.path)), "one \n[listening was interrupted: output may be missing here]\nthree")
	}
}

func TestANewerFormatIsLeftAloneAndADamagedFileReplaced(t *testing.T) {
	f := newFixture(t)
	f.file.close()
	empty := f.bytes()
	newer := bytes.Clone(empty)
	newer[headerBytes-1]++
	must(t, os.WriteFile(f.path, newer, 0o600))
	if _, err := Continue(f.path); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "upgrade") {
		t.Fatalf("Continue: %v", err)
	}
	equal(t, "the file", f.bytes(), newer)

	for _, damaged := range [][]byte{nil, []byte("some other file, and a long one"), header(), empty[:len(empty)-1]} {
		must(t, os.WriteFile(f.path, damaged, 0o600))
		if _, err := Load(f.path, capture.New()); !errors.Is(err, ErrDamaged) {
			t.Fatalf("Load(%q): %v", damaged, err)
		}
		f.open()
		f.file.close()
		equal(t, "output", outputOf(loaded(t, f.path)), "")
	}
}

func TestUnknownKindsAreSkipped(t *testing.T) {
	f := newFixture(t)
	f.Add(Record{Kind: "later"})
	f.print("on")
	must(t, f.flush(false))
	equal(t, "output", outputOf(loaded(t, f.path)), "on")
}

func TestTheFileIsBoundedAndReadersFollowItsCompactions(t *testing.T) {
	const imageBytes = 40_000
	f := newFixture(t)
	type follower struct {
		*Reader
		Position
		history *capture.History
	}
	followers := map[int]*follower{} // by how many images pass between its reads
	for _, every := range []int{1, 100} {
		reader, err := Open(f.path)
		must(t, err)
		defer reader.Close()
		followers[every] = &follower{Reader: reader, history: capture.New()}
	}
	for n := 1; n <= 200; n++ {
		f.plot(fmt.Sprintf("%0*d", imageBytes*3/4, n))
		must(t, f.flush(false))
		if size := len(f.bytes()); size > 2*(limits.Images+1)*imageBytes {
			t.Fatalf("%d bytes after %d images", size, n)
		}
		for every, r := range followers {
			for n%every == 0 {
				record, err := r.Next()
				if errors.Is(err, io.EOF) {
					equal(t, "summary", r.history.Summary(), f.history.Summary())
					break
				}
				must(t, errors.Join(err, r.Apply(record, r.history)))
			}
		}
	}
	sameHistory(t, followers[100].history, f.history)
	if info, err := os.Stat(f.path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
}

func TestADroppedImageLeavesTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		rested := make(chan bool)
		go func() { _ = f.Run(ctx, func() { rested <- true }) }()
		first, second := f.plot("the first picture"), f.plot("the second picture")
		for n := range limits.Images - 1 {
			f.plot(fmt.Sprint(n))
		}
		<-rested
		equal(t, "the first is there", bytes.Contains(f.bytes(), []byte(first)), false)
		equal(t, "the second is there", bytes.Contains(f.bytes(), []byte(second)), true)
	})
}

func TestAStalledDiskCostsBoundedMemoryAndNoOutput(t *testing.T) {
	f := newFixture(t)
	for n := range 40 {
		f.print(fmt.Sprintln(strings.Repeat("x", 1<<20), n))
	}
	equal(t, "queued records", len(f.queue), 0)
	must(t, f.flush(false))
	sameHistory(t, loaded(t, f.path), f.history)
}

func TestMessagesThatDoNotMatterChangeNothing(t *testing.T) {
	samples := [][2]string{
		{"status", `{"execution_state":"busy"}`}, {"status", `{"execution_state":"idle"}`},
		{"execute_input", `{"code":"x","execution_count":1}`}, {"stream", `{"name":"stdout","text":"a"}`},
		{"error", `{"ename":"E"}`}, {"execute_result", `{"data":{"text/plain":"1"}}`}, {"clear_output", `{"wait":true}`},
		{"display_data", `{"data":{"image/png":"AAAA"},"transient":{"display_id":"d"}}`},
		{"update_display_data", `{"data":{"image/png":"BBBB"},"transient":{"display_id":"d"}}`},
		{"comm_msg", `{"comm_id":"w","data":{"state":{"msg_id":"0"}}}`}, {"comm_msg", `{"comm_id":"w","data":{"state":{"value":3}}}`},
		{"comm_open", `{}`}, {"debug_event", `{}`}, {"iopub_welcome", `{}`},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		f, all, some := &fixture{}, capture.New(), capture.New()
		for range 100 {
			sample := samples[random.IntN(len(samples))]
			m := f.message(fmt.Sprint(random.IntN(3)), sample[0], sample[1])
			switch random.IntN(4) {
			case 0:
				m.Parent.Type = "comm_msg"
			case 1:
				m.Parent = kernelproto.Header{ID: "probe", Type: "debug_request", Username: kernelproto.Username}
			}
			if all.Add(m); Matters(m) {
				some.Add(m)
			}
		}
		sameHistory(t, some, all)
	}
}
