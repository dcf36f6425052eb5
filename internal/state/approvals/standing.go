package approvals

import (
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// Standing allows one client one tool on one kernel, until that kernel restarts or is disconnected.
type Standing struct {
	ID       string    `json:"id"` // its request's
	Tool     string    `json:"tool"`
	Client   string    `json:"client"`
	Kernel   string    `json:"kernel"`
	Notebook string    `json:"notebook"`
	Since    time.Time `json:"grantedAt"`
}

// Standing returns the standing approvals, oldest first.
func (q *Queue) Standing() []Standing {
	all := []Standing{}
	for _, r := range q.list(standing) {
		all = append(all, Standing{r.ID, r.Tool, r.Client, r.Kernel, r.Notebook, r.Expires.Add(-Lifetime)})
	}
	return all
}

// ApproveAlways turns a waiting request into a standing approval.
func (q *Queue) ApproveAlways(id string) (Request, error) {
	request, err := q.find(id, Waiting)
	switch {
	case err != nil:
		return request, err
	case request.StandingDigest == "":
		return request, fault.New(fault.InvalidInput, "This call of %s can only be approved once, and still waits. Approve it without --always.", request.Tool)
	}
	return request, q.move(id, Waiting, standing)
}

// Grant stores a standing approval that the user gave elsewhere.
func (q *Queue) Grant(request Request) error {
	_, err := q.add(request, standing)
	return err
}
