package discovery

import (
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Hints returns what an Inspector should know before it asks the kernel for its kind.
func (k Kernel) Hints() inspect.Hints {
	return inspect.Hints{SpecName: k.SpecName, Language: k.Language, Busy: k.ServerState == string(kernelproto.Busy)}
}
