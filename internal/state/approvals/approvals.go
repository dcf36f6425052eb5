// Package approvals is the queue of calls that wait for the user's approval, and of standing approvals, shared by all of
// the user's kerneltap processes. A request's state is its file's extension, so that a
// rename decides it and a removal uses it, each once however many processes try.
package approvals

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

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

// standing is the state of an approval that holds until its kernel restarts.
const standing State = "standing"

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
	// Digest stands for all that one approval covers.
	Digest string `json:"-"`
	// StandingDigest does so for a standing one. It is "" if the call can only be approved once.
	StandingDigest string `json:"-"`
	Life           Life   `json:"-"` // zero if there is no kernel
}

// Life is a kernel between two restarts or disconnects. An approval ends with it.
type Life struct {
	ConnectionFile string `json:"connectionFile"`
	PID            int    `json:"pid"` // 0 if the process is out of sight
	Disconnects    int    `json:"disconnects"`
	// Without a PID, only a process that is attached sees a restart. Restarts is its count, and Witness its PID.
	Restarts int `json:"restarts"`
	Witness  int `json:"witness"`
}

type storedRequest struct {
	Format int `json:"format"`
	Request
	StoredDigest   string `json:"digest"`
	StoredStanding string `json:"standingDigest,omitempty"`
	StoredLife     Life   `json:"life,omitzero"`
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
	return In(state), nil
}

// In returns the Queue of a state directory.
func In(stateDir string) *Queue {
	return &Queue{filepath.Join(stateDir, "approvals"), time.Now}
}

func (q *Queue) path(id string, state State) string {
	return filepath.Join(q.dir, id+"."+string(state))
}

// Waiting returns the requests that are still to be decided, oldest first.
func (q *Queue) Waiting() []Request {
	return q.list(Waiting)
}

// IsWaiting reports whether the request with this id is still to be decided.
func (q *Queue) IsWaiting(id string) bool {
	info, err := os.Stat(q.path(id, Waiting))
	return err == nil && q.now().Before(info.ModTime().Add(Lifetime))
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
		data, err := atomicfile.Read(file)
		if err != nil || formats.Approval.Check(file, data) != nil || json.Unmarshal(data, &stored, formats.Lenient) != nil || stored.ID != id {
			continue
		}
		request := stored.Request
		request.Digest, request.StandingDigest, request.Life = stored.StoredDigest, stored.StoredStanding, stored.StoredLife
		if info, err := entry.Info(); err == nil && state != Waiting {
			request.Expires = info.ModTime().Add(Lifetime)
			if state == begun {
				request.Expires = info.ModTime().Add(begunLifetime)
			}
		}
		if state != standing && q.now().After(request.Expires) {
			_ = os.Remove(file)
			continue
		}
		requests = append(requests, request)
	}
	slices.SortFunc(requests, func(a, b Request) int { return a.Expires.Compare(b.Expires) })
	return requests
}

// Use returns the answer that is stored for a request, or Waiting if there is none. It uses up all but a standing approval.
func (q *Queue) Use(request Request) State {
	for _, state := range []State{Denied, Approved} {
		for _, answered := range q.list(state) {
			if answered.Digest == request.Digest && os.Remove(q.path(answered.ID, state)) == nil {
				return state
			}
		}
	}
	covers := func(granted Request) bool { return granted.StandingDigest == request.StandingDigest }
	if request.StandingDigest != "" && slices.ContainsFunc(q.list(standing), covers) {
		q.remove(Waiting, func(other Request) bool { return other.Digest == request.Digest })
		return Approved
	}
	return Waiting
}

// Add makes a request wait, unless it already does, and returns its id.
func (q *Queue) Add(request Request) (id string, err error) {
	waiting := q.Waiting()
	if i := slices.IndexFunc(waiting, func(other Request) bool { return other.Digest == request.Digest }); i >= 0 {
		return waiting[i].ID, nil
	}
	if len(waiting) >= maxWaiting {
		return "", fault.New(fault.Denied, "%d requests already wait for the user. Ask them to run `kerneltap approvals`.", len(waiting))
	}
	if id, err = q.add(request, Waiting); err != nil {
		return "", fault.New(fault.StoreError, "This call needs approval, and the request cannot be stored: %v. Make room or fix access there, or set KERNELTAP_STATE_DIR.", err)
	}
	return id, nil
}

func (q *Queue) add(request Request, state State) (string, error) {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	request.ID, request.Expires = hex.EncodeToString(random[:]), q.now().Add(Lifetime)
	data, err := json.Marshal(storedRequest{formats.Approval.Version, request, request.Digest, request.StandingDigest, request.Life}, formats.Lenient)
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
	return request.ID, atomicfile.Create(root, filepath.Base(q.path(request.ID, state)), data)
}

// Approve lets a waiting call be made once.
func (q *Queue) Approve(id string) (Request, error) {
	request, err := q.find(id, Waiting)
	if err != nil {
		return request, err
	}
	return request, q.move(id, Waiting, Approved)
}

// Deny refuses a waiting call, or withdraws an approval that is unused or standing.
func (q *Queue) Deny(id string) (Request, error) {
	if request, err := q.find(id, standing); err == nil {
		// Another may cover the same, and would keep it in force.
		if !q.remove(standing, func(other Request) bool { return other.StandingDigest == request.StandingDigest }) {
			return request, fault.New(fault.StoreError, "The approval cannot be withdrawn, and still stands. Fix access to %s, then try again.", q.dir)
		}
		return request, nil
	}
	if request, err := q.find(id, Approved); err == nil {
		return request, q.move(id, Approved, Denied)
	}
	request, err := q.find(id, Waiting)
	if err != nil {
		return request, err
	}
	return request, q.move(id, Waiting, Denied)
}

// Answered withdraws a request that the user has answered elsewhere, where a second approval would run it twice.
func (q *Queue) Answered(request Request) {
	for _, state := range []State{Waiting, Approved} {
		q.remove(state, func(other Request) bool { return other.Digest == request.Digest })
	}
}

// Prune withdraws what was asked or approved for a kernel's life that has ended.
func (q *Queue) Prune(ended func(Life) bool) { q.prune(ended, Waiting, Approved, standing) }

// PruneStanding is Prune for the standing approvals alone.
func (q *Queue) PruneStanding(ended func(Life) bool) { q.prune(ended, standing) }

func (q *Queue) prune(ended func(Life) bool, states ...State) {
	for _, state := range states {
		q.remove(state, func(request Request) bool { return request.Life.ConnectionFile != "" && ended(request.Life) })
	}
}

// remove reports whether all that match are gone.
func (q *Queue) remove(state State, matches func(Request) bool) (gone bool) {
	gone = true
	for _, request := range q.list(state) {
		if matches(request) {
			err := os.Remove(q.path(request.ID, state))
			gone = gone && (err == nil || errors.Is(err, os.ErrNotExist))
		}
	}
	return gone
}

func (q *Queue) find(id string, state State) (Request, error) {
	if filepath.Base(id) == id {
		if err := formats.Approval.CheckFile(q.path(id, state)); err != nil {
			return Request{}, err
		}
	}
	for _, request := range q.list(state) {
		if request.ID == id {
			return request, nil
		}
	}
	return Request{}, errNotWaiting(id)
}

func errNotWaiting(id string) error {
	return fault.New(fault.NotFound, "No request with the id %q is waiting: it has been decided or has expired, or its kernel has restarted. `kerneltap approvals` lists those that are.", id)
}

func (q *Queue) move(id string, from, to State) error {
	err := os.Chtimes(q.path(id, from), q.now(), q.now())
	if err == nil {
		err = os.Rename(q.path(id, from), q.path(id, to))
	}
	switch {
	case errors.Is(err, os.ErrNotExist): // another process was first
		return errNotWaiting(id)
	case err != nil:
		return fault.New(fault.StoreError, "The answer cannot be stored, so the request is as it was: %v. Make room or fix access there, then answer again.", err)
	}
	return nil
}
