package document

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/replay"
)

// ReadToReplay returns the notebook with all its outputs, and the kernel that it needs.
// A browser that does not answer is no obstacle, since a replay changes no notebook.
func (d *Document) ReadToReplay(ctx context.Context) (content *Content, book *replay.Notebook, wanted replay.Wanted, err error) {
	if d.IsRemote() {
		return nil, nil, wanted, fault.New(fault.Unsupported, "%s is on a server, and its files are not here. The user can replay a copy there with `kerneltap replay --server`.", d.Path)
	}
	if content, err = d.Read(ctx, lab.ReadOptions{Outputs: true, Images: true, Whole: true}); d.Disconnected {
		err = d.requireReachable()
	}
	if err == nil {
		book, err = replay.Read(content.data)
	}
	if err != nil {
		return nil, nil, wanted, err
	}
	return content, book, book.Wanted(d.file, ""), nil
}
