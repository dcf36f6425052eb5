package inspect

import "context"

// rAsker asks IRkernel, between cells.
type rAsker struct{ link *link }

func newRAsker(l *link) asker { return &rAsker{link: l} }

func (r *rAsker) ask(context.Context, question) ([]byte, error) {
	return nil, unsupportedKernel(string(r.link.kind))
}
