package probecall

import (
	"context"
	"strings"
)

const (
	// SilentMark starts the code of our silent requests, which some kernels broadcast like a cell's.
	SilentMark = "# kerneltap: a silent request\n"
	// MessageMIME marks a display that stands for another IOPub message, {"type": ..., "content": ...}.
	// That is how an agent's run announces itself in a kernel that lets code publish only displays.
	MessageMIME = "application/vnd.kerneltap.message+json"
	// ContactOperation is the operation that only identifies the kernel and enters it.
	ContactOperation = "contact"
	// DenoKind is what Deno's kernel calls its implementation.
	DenoKind = "Deno kernel"
)

// Hints is what others say of a kernel whose kind is unknown. Any of it may be wrong.
type Hints struct {
	SpecName string
	Language string // in lower case
	Busy     bool   // by its server's last word
}

// NamesXeusPython reports whether a kernelspec's name is like those that xeus-python installs.
func NamesXeusPython(specName string) bool {
	return strings.Contains(strings.ToLower(specName), "xpython")
}

// Package inspect sets these. Each takes an *inspect.Inspector.
var (
	// SetHints must be called before the first question.
	SetHints func(inspector any, hints func() Hints)
	// KnownKind returns the kind that was given or has been found out, or "". It sends nothing.
	KnownKind func(inspector any) string
)

// HeartbeatSocket returns the type of ZeroMQ socket behind a *kernelproto.Client's heartbeat,
// or "" if that cannot be told. Package kernelproto sets it.
var HeartbeatSocket func(ctx context.Context, client any) string
