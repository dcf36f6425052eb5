package kernelproto

import "errors"

// State is what a Client knows of its kernel.
type State string

// The states of a kernel.
const (
	Connecting State = "connecting" // not reached yet
	Attached   State = "attached"   // reached, but it has not shown whether a cell is running
	Idle       State = "idle"
	Busy       State = "busy"       // running an execute_request on shell that is not a silent one of ours
	Restarting State = "restarting" // the connection was lost a moment ago
	Dead       State = "dead"       // lost for longer than a restart takes; the Client keeps trying
)

// Status is a snapshot of a Client.
type Status struct {
	State State
	// Connection counts the connections made. What was set up in the kernel must be checked when it changes.
	Connection int
	// Restarts counts the times that the kernel came back as a new process.
	Restarts int
	// Subscribed is true once an IOPub message has arrived on this connection. Until then
	// output may be lost, because the kernel may not have handled the subscription.
	Subscribed bool
	// Dropped counts messages discarded for a bad signature, bad framing or their size.
	Dropped int
	// RateLimited counts the times that a Jupyter Server said that it was leaving output out.
	// It does not say how much.
	RateLimited int
	// Behind is true while the Client reads messages that had queued up for it.
	Behind bool
	// Overruns counts the times that it was so far behind that the kernel may have dropped some.
	// State is then Attached, until the kernel shows again whether a cell is running.
	Overruns int
}

var (
	// ErrDisconnected reports that there is no connection to the kernel, or that it was lost
	// before the reply came. Status tells a restart from a death.
	ErrDisconnected = errors.New("not connected to the kernel")
	// ErrUnsupported reports a kernel that a Client cannot or must not talk to.
	ErrUnsupported = errors.New("cannot talk to this kernel")
)
