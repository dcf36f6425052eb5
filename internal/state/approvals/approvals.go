// Package approvals is the queue of calls that wait for a user's yes, shared by all of
// the user's kerneltap processes. A request's state is its file's extension, so that a
// rename decides it and a removal uses it, each once however many processes try.
package approvals

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// Lifetime is how long a request waits, and how long an answer then lasts.
const Lifetime = 10 * time.Minute

const maxWaiting = 50

// State is where a request stands.
type State string

// The states.
const (
	Waiting  State = "waiting"
	Approved State = "approved"
	Denied   State = "denied"
)

// Request is one exact call.
type Request struct {
	ID       string    `json:"id"`
	Tool     string    `json:"tool"`
	Client   string    `json:"client"`
	Kernel   string    `json:"kernel"`
	Notebook string    `json:"notebook"`
	Action   string    `json:"action"` // what would happen, as a phrase such as "run this code"
	Code     string    `json:"code"`   // exact and unredacted: the user must see what they approve
	Expires  time.Time `json:"expiresAt"`
	// Digest stands for all that a yes covers.
	Digest string `json:"-"`
}

type storedRequest struct {
	Format int `json:"format"`
	Request
	StoredDigest string `json:"digest"`
}

// Queue is the folder of requests.
type Queue struct {
	dir string
	now func() time.Time
}

// Open returns the user's Queue. It creates nothing.
func Open() (*Queue, error) {
	state, err := settings.StateDir()
	if err != nil {
		return nil, fault.Of(err, fault.StoreError)
	}
	return &Queue{filepath.Join(state, "approvals"), time.Now}, nil
}

func (q *Queue) path(id string, state State) string {
	return filepath.Join(q.dir, id+"."+string(state))
}

// Waiting returns the requests that are still to be decided, oldest first.
func (q *Queue) Waiting() []Request {
	return q.list(Waiting)
}

// list also deletes the requests that have expired.
func (q *Queue) list(state State) []Request {
	entries, _ := os.ReadDir(q.dir)
	requests := []Request{}
	for _, entry := range entries {
		id, matches := strings.CutSuffix(entry.Name(), "."+string(state))
		if !matches {
			continue
		}
		file := q.path(id, state)
		var stored storedRequest
		data, err := os.ReadFile(file)
		if err != nil || formats.Approval.Check(file, data) != nil || json.Unmarshal(data, &stored) != nil || stored.ID != id {
			continue
		}
		request := stored.Request
		request.Digest = stored.StoredDigest
		if info, err := entry.Info(); err == nil && state != Waiting {
			request.Expires = info.ModTime().Add(Lifetime)
		}
		if q.now().After(request.Expires) {
			_ = os.Remove(file)
			continue
		}
		requests = append(requests, request)
	}
	slices.SortFunc(requests, func(a, b Request) int { return a.Expires.Compare(b.Expires) })
	return requests
}

// Check uses up the answer to a request with this Digest, if there is one. Otherwise the
// request waits, under the returned id.
func (q *Queue) Check(request Request) (state State, id string, err error) {
	for _, state := range []State{Denied, Approved} {
		for _, answered := range q.list(state) {
			if answered.Digest == request.Digest && os.Remove(q.path(answered.ID, state)) == nil {
				return state, answered.ID, nil
			}
		}
	}
	waiting := q.Waiting()
	if i := slices.IndexFunc(waiting, func(other Request) bool { return other.Digest == request.Digest }); i >= 0 {
		return Waiting, waiting[i].ID, nil
	}
	if len(waiting) >= maxWaiting {
		return "", "", fault.New(fault.Denied, "%d requests already wait for the user. Ask them to look at `kerneltap approvals`.", len(waiting))
	}
	if id, err = q.add(request); err != nil {
		return "", "", fault.New(fault.StoreError, "This call needs approval, and the request cannot be stored: %v. Make room or fix access there, or set KERNELTAP_STATE_DIR.", err)
	}
	return Waiting, id, nil
}

func (q *Queue) add(request Request) (string, error) {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	request.ID, request.Expires = hex.EncodeToString(random[:]), q.now().Add(Lifetime)
	data, err := json.Marshal(storedRequest{formats.Approval.Version, request, request.Digest})
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(q.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return request.ID, atomicfile.Create(root, filepath.Base(q.path(request.ID, Waiting)), data)
}

// Decide answers a waiting request with Approved or Denied.
func (q *Queue) Decide(id string, answer State) (Request, error) {
	if filepath.Base(id) == id {
		if err := formats.Approval.CheckFile(q.path(id, Waiting)); err != nil {
			return Request{}, err
		}
	}
	for _, request := range q.Waiting() {
		if request.ID != id {
			continue
		}
		err := os.Chtimes(q.path(id, Waiting), q.now(), q.now())
		if err == nil {
			err = os.Rename(q.path(id, Waiting), q.path(id, answer))
		}
		if err == nil {
			return request, nil
		}
		if !errors.Is(err, os.ErrNotExist) { // else another process has just decided it
			return Request{}, fault.New(fault.StoreError, "The answer cannot be stored, so the request still waits: %v. Make room or fix access there, then answer again.", err)
		}
	}
	return Request{}, fault.New(fault.NotFound, "No request with the id %q is waiting: it may have expired or been decided. `kerneltap approvals` lists those that are.", id)
}
