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
	shown := []object{}
	for _, request := range p.queue.Waiting() {
		code := approvals.Visible(request.Code)
		request.Code = ""
		shown = append(shown, object{"id": request.ID, "question": approvals.Visible(request.Question()), "code": code, "expires": request.Expires})
	}
	return object{"approvals": shown}, nil
}

func (p *Panel) decide(answer approvals.State) route {
	return func(r *http.Request) (any, error) {
		_, err := p.queue.Decide(r.PathValue("id"), answer)
		return object{"state": answer}, err
	}
}
