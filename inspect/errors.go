package inspect

import "errors"

// The kinds of failure, for [errors.Is]. The text of the error that is returned is a whole message
// for the user, with the cause and the next step. A lost connection is [kernelproto.ErrDisconnected].
var (
	// ErrNotFound reports that there is no such variable, path or frame.
	ErrNotFound = errors.New("not found in the kernel")
	// ErrInvalid reports a malformed request.
	ErrInvalid = errors.New("invalid request")
	// ErrBusy reports that the kernel is alive, but cannot be asked until its present work ends.
	ErrBusy = errors.New("the kernel is busy")
	// ErrTimeout reports that the kernel shows no sign of life, or that the operation overran.
	ErrTimeout = errors.New("the kernel did not answer in time")
	// ErrUnsupported reports that the probe is off, or cannot do this in this kernel.
	ErrUnsupported = errors.New("not supported")
)

// failure is one of the kinds above with a message for the user.
type failure struct {
	kind    error
	message string
	// unasked is true when the request did not get through, so that an earlier answer may stand in.
	unasked bool
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

var (
	errOff = &failure{kind: ErrUnsupported, message: "Inspecting kernels is turned off. " +
		"Set `probe` to live or idle in the settings to allow it."}
	errClosed  = &failure{kind: ErrInvalid, message: "The inspector is closed. Make a new one."}
	errMidCell = &failure{kind: ErrBusy, unasked: true, message: "The kernel is running a cell, " +
		"and can be asked only between cells. Try again when the cell has finished."}
	errNativeCode = &failure{kind: ErrBusy, unasked: true, message: "The kernel is busy in native code " +
		"that lets nothing else run. Try again when that call has returned."}
	errTooManyRequests = &failure{kind: ErrBusy, unasked: true, message: "The kernel was answering other calls " +
		"and did not get to this one. Try again, with fewer at a time."}
	errSilent = &failure{kind: ErrTimeout, unasked: true, message: "The kernel answers nothing, not even " +
		"its heartbeat. It may be suspended or short of memory: check its process, then try again."}
	errSilentOrBusy = &failure{kind: ErrBusy, unasked: true, message: "The kernel answers nothing, not even " +
		"its heartbeat. An R kernel is like that while it runs a cell: try again when that has finished. " +
		"Any other may be suspended: check its process."}
	errUnidentified = &failure{kind: ErrBusy, unasked: true, message: "The kernel has not yet said what kind it is, " +
		"as happens while it runs a cell. Try again when the cell has finished."}
	errNoAnswer = &failure{kind: ErrUnsupported, message: "The probe could not run in this kernel. " +
		"Check that it has Python 3.9 and ipykernel 6, or later ones."}
)

var kindsByCode = map[string]error{
	"NOT_FOUND":     ErrNotFound,
	"INVALID_INPUT": ErrInvalid,
	"KERNEL_BUSY":   ErrBusy,
	"TIMEOUT":       ErrTimeout,
	"UNSUPPORTED":   ErrUnsupported,
}

// probeFailure turns a code and message from the probe into an error.
func probeFailure(code, message string) error {
	if kind, ok := kindsByCode[code]; ok {
		return &failure{kind: kind, message: message}
	}
	return &failure{kind: ErrUnsupported, message: "The probe failed in this kernel (" + code + " " + message +
		"). Try again, and report it as a bug if it persists."}
}
