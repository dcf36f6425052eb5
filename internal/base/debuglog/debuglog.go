// Package debuglog turns on the debug log. Packages write to it with slog.Debug, and never log a
// key, a token or a message's content.
package debuglog

import (
	"errors"
	"io"
	"log/slog"
	"os"
)

// Start points slog's default logger at w if KERNELTAP_LOG is debug. Its error is only a warning.
func Start(w io.Writer) error {
	switch os.Getenv("KERNELTAP_LOG") {
	case "":
	case "debug":
		slog.SetDefault(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})))
	default:
		return errors.New("KERNELTAP_LOG is ignored: its only value is debug")
	}
	return nil
}

// Reason is the last message about one thing, so that a loop logs only changes. It is not safe for concurrent use.
type Reason struct{ last string }

// Log calls slog.Debug, unless the message is the same as the one before.
func (r *Reason) Log(message string, args ...any) {
	if message != r.last {
		r.last = message
		slog.Debug(message, args...)
	}
}
