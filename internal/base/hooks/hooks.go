// Package hooks lets this module use what the top-level packages do not export, because whatever
// they export is supported for ever. Each variable is set by the package whose type it takes.
package hooks

import "context"

// Both take a *capture.History.
var (
	// SaveHistory returns all that the History knows, as a journal stores it.
	SaveHistory func(history any) ([]byte, error)
	// RestoreHistory replaces the History by a saved one, which then carries on as the original
	// would. After an error the History is unchanged.
	RestoreHistory func(history any, saved []byte) error
)

// Schedule decides when a websocket is open. It runs until ctx ends, and makes one call of open at
// a time, which connects and listens until it fails, or returns nil once its own context ends.
// Between those calls the Client is Attached, and requests fail at once. If it returns, the Client
// is Dead for that reason, and it is run again later.
type Schedule func(ctx context.Context, open func(context.Context) error) error

// SetSchedule takes a *kernelproto.Websocket, which is otherwise always open.
var SetSchedule func(websocket any, schedule Schedule)

// OnTooLarge takes a *kernelproto.Options. The Client then calls heard, in order with the Options'
// own functions, for each message that it skips for its size.
var OnTooLarge func(options any, heard func())

// NoteTooLarge takes a *capture.History, and marks the place of such a message in the output.
var NoteTooLarge func(history any)
