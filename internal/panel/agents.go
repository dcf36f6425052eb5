package panel

import (
	"net/http"
	"slices"

	"github.com/kerneltap/kerneltap/internal/state/approvals"
)

const maxCalls = 50

// calls returns what agents have asked for, newest first.
func (p *Panel) calls(*http.Request) (any, error) {
	entries := p.log.Recent(maxCalls)
	slices.Reverse(entries)
	for i := range entries {
		entries[i].Code = approvals.Visible(entries[i].Code)
	}
	return object{"calls": entries}, nil
}

func (p *Panel) waiting(*http.Request) (any, error) {
	queue, err := p.registry.Approvals()
	if err != nil {
		return nil, err
	}
	var waiting, standing []object
	for _, request := range queue.Waiting() {
		code := approvals.Visible(request.Code)
		request.Code = ""
		waiting = append(waiting, object{
			"id": request.ID, "question": approvals.Visible(request.Question()), "code": code, "expires": request.Expires, "always": request.StandingOffer(),
		})
	}
	for _, approval := range queue.Standing() {
		standing = append(standing, object{"id": approval.ID, "text": approvals.Visible(approval.String())})
	}
	return object{"approvals": waiting, "standing": standing}, nil
}

func (p *Panel) decide(decide func(*approvals.Queue, string) (approvals.Request, error), answer approvals.State) route {
	return func(r *http.Request) (any, error) {
		queue, err := p.registry.Approvals()
		if err == nil {
			_, err = decide(queue, r.PathValue("id"))
		}
		return object{"state": answer}, err
	}
}
