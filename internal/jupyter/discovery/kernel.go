// Package discovery finds the current user's Jupyter kernels and names each by its notebook.
//
// It reads connection files, the user's own processes and the session lists of the user's
// local servers. It never dials a kernel and never changes a file.
package discovery

import "time"

// Kernel is what is known of a kernel without talking to it. It holds no key or token.
type Kernel struct {
	ID             string // unique among the results of a Finder, and the same from scan to scan
	ConnectionFile string // absolute, with the symlinks of its directory resolved
	SpecName       string // the kernelspec's name; "" if unknown
	Notebook       string // absolute, with symlinks resolved; "" if unknown
	Dir            string // the process's working directory; "" if unknown
	// InVSCode says that VS Code or a fork started it, by itself or on a server.
	InVSCode bool

	PID     int       // 0 if no process was found
	Started time.Time // when the process started

	Kind     string // a constant of package kinds, or ""
	Language string // in lower case, such as "python" or "r"; "" if unknown

	// Running says that a live process of this user owns the connection file, or that a live
	// server lists the kernel. Otherwise the file is stale, and its ports may be anyone's.
	Running bool
	// ServerState is the execution_state that the kernel's server last reported, if it has one.
	ServerState string
}
