// Package fault holds the error codes that tools and commands report.
package fault

import (
	"errors"
	"fmt"
)

// Code is a permanent name for a kind of failure.
type Code string

// The codes. Their comments are the table in docs/tools.md.
const (
	InvalidInput     Code = "INVALID_INPUT"     // An unknown or malformed argument
	NotFound         Code = "NOT_FOUND"         // No such variable, frame, run, image or file
	PathEscape       Code = "PATH_ESCAPE"       // A path leads outside the workspace
	NotAFile         Code = "NOT_A_FILE"        // A folder, a special file, or one that may not be read
	TooLarge         Code = "TOO_LARGE"         // Past a limit, such as `notebook.maxBytes`, or nested too deeply
	NotNotebook      Code = "NOT_NOTEBOOK"      // Some other file; the message says what it is
	InvalidJSON      Code = "INVALID_JSON"      // A notebook that cannot be parsed; the message gives the fix
	StoreError       Code = "STORE_ERROR"       // The evidence store, the state directory or an image cannot be written or read
	NoKernel         Code = "NO_KERNEL"         // No target matches
	AmbiguousKernel  Code = "AMBIGUOUS_KERNEL"  // Several targets fit; the message lists them
	KernelBusy       Code = "KERNEL_BUSY"       // The kernel is alive, but cannot be asked now
	KernelDead       Code = "KERNEL_DEAD"       // The kernel has died or is restarting
	Timeout          Code = "TIMEOUT"           // The kernel does not respond, its server is out of reach, or the work overran
	Unsupported      Code = "UNSUPPORTED"       // The probe is off, this kernel or value cannot do that, or a newer release wrote the file
	Denied           Code = "DENIED"            // The user refused the call, or the policy forbids it
	ApprovalRequired Code = "APPROVAL_REQUIRED" // The call waits for the user; repeat it once they approve
	Conflict         Code = "CONFLICT"          // The notebook is not as the caller last saw it, or cannot safely be written now
)

// Error is a failure with a code. Its message names the cause and the next step.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// New returns an *Error with a formatted message.
func New(code Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	return string(e.Code) + ": " + e.Message
}

// Of returns the Error in err's chain, or else err's text under the fallback code.
func Of(err error, fallback Code) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return &Error{fallback, err.Error()}
}
