package kernel

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// local is the Backend of a kernel that is reached by its connection file.
type local struct{ *client }

func dialLocal(k *Kernel, events kernelproto.Options) Backend {
	return local{newClient(k, events, func(events kernelproto.Options) *kernelproto.Client {
		return kernelproto.Attach(k.info.ConnectionFile, events)
	})}
}

func (local) Hold(context.Context) (release func(), err error) { return func() {}, nil }
func (local) Report() Report                                   { return Report{} }
func (local) Refresh(context.Context)                          {}

func (l local) Close() {
	l.closeProbes()
	l.Client.Close()
}

func (l local) SavedNotebook(_ context.Context, maxBytes int64) ([]byte, time.Time, error) {
	return readNotebook(l.kernel.Info().Notebook, l.kernel.Notebook(), maxBytes)
}

func readNotebook(path, name string, maxBytes int64) (data []byte, savedAt time.Time, err error) {
	if path == "" {
		return nil, savedAt, fault.New(fault.NotFound, "This kernel has no known notebook to compare it with: it is a console, or its editor does not name the file. A saved notebook can still be audited by its path.")
	}
	// The time is read first: if a save comes in between, too little is called deleted, not too much.
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return nil, savedAt, fault.New(fault.NotFound, "%s has never been saved, or was moved. Save the notebook, then check again.", name)
	case err != nil:
	case !info.Mode().IsRegular(): // opening a FIFO would block
		return nil, savedAt, fault.New(fault.NotAFile, "%s is a folder or a special file. Save the notebook under another name.", name)
	case info.Size() <= maxBytes:
		data, err = readAtMost(path, maxBytes)
	}
	if err != nil {
		return nil, savedAt, fault.New(fault.NotAFile, "%s cannot be read: %v. Check its permissions.", name, err)
	}
	if size := max(info.Size(), int64(len(data))); size > maxBytes {
		return nil, savedAt, fault.New(fault.TooLarge, "The notebook has %d bytes, and the limit is %d. Clear its outputs, or raise notebook.maxBytes in your own settings file.", size, maxBytes)
	}
	return data, info.ModTime(), nil
}

// readAtMost reads one byte past the limit, which shows that the file has outgrown it.
func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, max(limit, limit+1))) // limit+1 may overflow
}
