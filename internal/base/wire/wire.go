// Package wire holds what the senders and the receivers of our own execute requests agree on.
package wire

const (
	// SilentMark starts the code of our silent requests, which some kernels broadcast like a cell's.
	SilentMark = "# kerneltap: a silent request\n"
	// ScratchMark is announced ahead of an agent's code whose names are dropped afterwards.
	ScratchMark = "# kerneltap: scratch\n"
	// MessageMIME marks a display that stands for another IOPub message, {"type": ..., "content": ...}.
	// That is how an agent's run announces itself in a kernel that lets code publish only displays.
	MessageMIME = "application/vnd.kerneltap.message+json"
)

// ExecuteRequest spells out the false fields: by default an error aborts the user's queue, and input() waits.
type ExecuteRequest struct {
	Code            string            `json:"code"`
	Silent          bool              `json:"silent"`
	StoreHistory    bool              `json:"store_history"`
	UserExpressions map[string]string `json:"user_expressions"`
	AllowStdin      bool              `json:"allow_stdin"`
	StopOnError     bool              `json:"stop_on_error"`
	// Private is read by the probe's handlers, and ignored by a kernel that has none.
	Private any `json:"kerneltap,omitzero"`
}
