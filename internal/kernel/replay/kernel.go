// Package replay runs a notebook from top to bottom in a new kernel, and compares what it gives with the saved outputs.
package replay

import (
	"context"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// Kernel is a new kernel that one replay has to itself.
type Kernel interface {
	// Client is connected, and subscribed to IOPub.
	Client() *kernelproto.Client
	Interrupt(ctx context.Context) error
	// Died is closed when the kernel's process has ended. It may be nil where only the Client can tell.
	Died() <-chan struct{}
	// Close ends the kernel, even a busy one, closes the Client, and leaves nothing behind.
	Close()
}

// Wanted says which kernel a notebook needs.
type Wanted struct {
	Notebook string // an absolute path; the kernel runs in its folder
	Name     string // of a kernelspec; empty if neither the notebook nor the user names one
	Language string // in lower case; may be empty
}

// Source is where kernels come from. It only looks: nothing is started, resolved or installed until Launcher.Start.
type Source func(ctx context.Context, wanted Wanted) (Launcher, error)

// Launcher starts kernels for one notebook: one, or two in turn when it is replayed twice.
type Launcher struct {
	// Description is all that Start would run, such as the kernel's command. An approval is bound to it.
	Description string
	// Note is what the reader of the result should know of this kernel, in a sentence. It is usually empty.
	Note string
	// Start returns a kernel that is ready, whose Client has these options. ctx bounds only the start.
	Start func(ctx context.Context, options kernelproto.Options) (Kernel, error)
}
