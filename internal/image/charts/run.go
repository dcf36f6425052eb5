package charts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const (
	maxOutputBytes = 32 << 20
	// exitNotInstalled is how render_chart.py says that this Python lacks the library.
	exitNotInstalled = 69
	// pipeWait is for a process that left the group and still holds the output open.
	pipeWait = time.Second
)

var errNoRenderer = errors.New("no renderer was found")

// command reads a chart from its standard input, and writes a picture to its standard output.
type command []string

func firstToSucceed(ctx context.Context, commands []command, input []byte) (output []byte, used command, failure error) {
	for _, c := range commands {
		output, err := c.run(ctx, input)
		if err == nil || ctx.Err() != nil {
			return output, c, err
		}
		if !errors.Is(err, errNoRenderer) {
			failure = cmp.Or(failure, err)
		}
	}
	return nil, nil, cmp.Or(failure, errNoRenderer)
}

// run gives the command an empty folder, so that it finds no code there and leaves no files behind.
func (c command) run(ctx context.Context, input []byte) ([]byte, error) {
	folder, err := os.MkdirTemp("", "chart") // short, since Chrome puts a socket in it
	if err != nil {
		return nil, fmt.Errorf("drawing needs a temporary folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(folder) }()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout, stderr := &boundedOutput{overflow: cancel}, termtext.New(0, 4<<10)
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = folder, bytes.NewReader(input), stdout, textWriter{&stderr}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PYTHONPATH=") })
	cmd.Env = append(cmd.Env, "TMPDIR="+folder, "TEMP="+folder, "TMP="+folder)
	cmd.WaitDelay = pipeWait

	err = runAsGroup(cmd)
	switch {
	case stdout.overflowed:
		return nil, fmt.Errorf("the picture is larger than %d MiB; plot fewer points", maxOutputBytes>>20)
	case err == nil && strings.Contains(stderr.String(), "' font-family."):
		// resvg only warns when it leaves out text.
		return nil, errors.New("resvg has no font for its text; install rsvg-convert, or `pip install vl-convert-python`")
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.data, nil
	case cmd.ProcessState.ExitCode() == exitNotInstalled:
		return nil, errNoRenderer
	}
	said := strings.TrimSpace(stderr.String())
	said = said[strings.LastIndexByte(said, '\n')+1:]
	return nil, fmt.Errorf("%s could not draw it: %s", filepath.Base(c[0]), termtext.Line(cmp.Or(said, err.Error()), 240))
}

type boundedOutput struct {
	data       []byte
	overflow   func()
	overflowed bool
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.data)+len(p) > maxOutputBytes; b.overflowed {
		b.overflow()
	} else {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}

type textWriter struct{ text *termtext.Buffer }

func (w textWriter) Write(p []byte) (int, error) {
	w.text.WriteString(string(p))
	return len(p), nil
}
