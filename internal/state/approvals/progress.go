package approvals

import "time"

// begun is the state of a call that has done its first part, and awaits approval for the rest.
// Its record outlasts the request, since an agent may repeat the call much later.
const (
	begun         State = "begun"
	begunLifetime       = 24 * time.Hour
)

// NoteProgress stores what the call with this digest has done so far.
func (q *Queue) NoteProgress(digest, data string) error {
	_, err := q.add(Request{Digest: digest, Code: data}, begun)
	return err
}

// Progress returns what NoteProgress stored.
func (q *Queue) Progress(digest string) (data string, found bool) {
	for _, request := range q.list(begun) {
		if request.Digest == digest {
			return request.Code, true
		}
	}
	return "", false
}

// ForgetProgress removes it.
func (q *Queue) ForgetProgress(digest string) {
	q.remove(begun, func(request Request) bool { return request.Digest == digest })
}
