package approvals

import (
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func check(t *testing.T, q *Queue, digest string, want State) (id string) {
	t.Helper()
	var err error
	request := Request{Digest: digest}
	state := q.Use(request)
	if state == Waiting {
		id, err = q.Add(request)
	}
	if err != nil || state != want {
		t.Fatalf("%s is %q (%v), want %s", digest, state, err, want)
	}
	return id
}

func decide(t *testing.T, q *Queue, id string, answer State) {
	t.Helper()
	if _, err := map[State]func(string) (Request, error){Approved: q.Approve, Denied: q.Deny}[answer](id); err != nil {
		t.Fatal(err)
	}
}

func TestAnAnswerCoversOneCallOnce(t *testing.T) {
	q := &Queue{t.TempDir(), time.Now}
	id := check(t, q, "a", Waiting)
	if again := check(t, q, "a", Waiting); again != id {
		t.Errorf("the same call waits as %s and %s", id, again)
	}
	decide(t, q, id, Approved)
	if _, err := q.Approve(id); err == nil {
		t.Error("a request was decided twice")
	}
	decide(t, q, check(t, q, "b", Waiting), Denied)
	check(t, q, "b", Denied)

	var approved atomic.Int32
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if q.Use(Request{Digest: "a"}) == Approved {
				approved.Add(1)
			}
		})
	}
	calls.Wait()
	if approved.Load() != 1 {
		t.Errorf("one approval served %d calls", approved.Load())
	}
}

func TestRequestsAndAnswersExpire(t *testing.T) {
	now := time.Now()
	q := &Queue{t.TempDir(), func() time.Time { return now }}
	late, kept, stale := check(t, q, "late", Waiting), check(t, q, "kept", Waiting), check(t, q, "stale", Waiting)
	now = now.Add(Lifetime - time.Second)
	decide(t, q, kept, Approved)
	decide(t, q, stale, Approved)
	now = now.Add(time.Minute)
	if _, err := q.Approve(late); err == nil {
		t.Error("an expired request was approved")
	}
	check(t, q, "kept", Approved)
	now = now.Add(Lifetime)
	check(t, q, "stale", Waiting)
}

func TestTheQueueIsBounded(t *testing.T) {
	q := &Queue{t.TempDir(), time.Now}
	for i := range maxWaiting {
		check(t, q, strconv.Itoa(i), Waiting)
	}
	if _, err := q.Add(Request{Digest: "more"}); err == nil {
		t.Error("the queue grew past its bound")
	}
}

func TestCodeCannotHideFromItsReader(t *testing.T) {
	request := Request{Client: "x\ny", Kernel: "0123456789", Notebook: "a.ipynb", Action: "run this code", Code: "wipe()\r\x1b[2K1 + 1 # é\u202e\r\n\tok"}
	const want = "An agent (x y) wants to run this code in a.ipynb (kernel 01234567):\n\nwipe()<\\r><\\x1b>[2K1 + 1 # é<\\u202e>\n\tok"
	if got := request.Question(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAnAnswerThatCannotBeStoredSaysSo(t *testing.T) {
	q := &Queue{t.TempDir(), time.Now}
	id := check(t, q, "a", Waiting)
	if err := os.Mkdir(q.path(id, Approved), 0o700); err != nil { // stops root too
		t.Fatal(err)
	}
	if _, err := q.Approve(id); err == nil || fault.Of(err, fault.NotFound).Code != fault.StoreError {
		t.Errorf("Decide: %v", err)
	}
	decide(t, q, id, Denied)
}
