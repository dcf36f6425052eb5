//go:build unix

package freshenv

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestAStoppedBuildLeavesNoProcess(t *testing.T) {
	w := newWorkspace(t, "requirements.txt", "tiny")
	plan, err := w.plan()
	if err != nil {
		t.Fatal(err)
	}
	// A child of uv, as a package's build is, holds a pipe open for as long as it lives.
	pipe := filepath.Join(w.dir, "pipe")
	plan.uv = filepath.Join(w.dir, "uv")
	t.Setenv("PIPE", pipe)
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.WriteFile(plan.uv, []byte("#!/bin/sh\nsleep 60 >\"$PIPE\" &\nwait\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() {
		held, err := os.Open(pipe)
		if stop(); err == nil {
			_, err = io.ReadAll(held)
			_ = held.Close()
		}
		ended <- err
	}()
	if _, err := plan.Take(ctx); err == nil {
		t.Fatal("it was built")
	}
	select {
	case err := <-ended:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(20 * time.Second):
		t.Error("the child lives on")
	}
}
