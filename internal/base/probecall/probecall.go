// Package probecall lets this module use operations of the probe that package inspect does not
// offer, because whatever inspect exports is supported for ever.
package probecall

import "context"

// Ask runs an operation through an *inspect.Inspector and decodes its answer, which is never
// an earlier one. Package inspect sets it.
var Ask func(ctx context.Context, inspector any, operation string, request, answer any) error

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
