package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
)

// readToken gives up when ctx ends, since Ctrl-C does not end a read.
func (a *app) readToken(ctx context.Context, path string) (remote.Token, error) {
	read := func() (remote.Token, error) { return readTokenFile(path) }
	if terminal := int(os.Stdin.Fd()); path == "-" && term.IsTerminal(terminal) {
		if state, err := term.GetState(terminal); err == nil {
			defer func() { _ = term.Restore(terminal, state) }()
		}
		_, _ = fmt.Fprint(a.stderr, "Token (not shown): ")
		defer func() { _, _ = fmt.Fprintln(a.stderr) }()
		read = func() (remote.Token, error) {
			typed, _ := term.ReadPassword(terminal) // an empty token is refused
			return remote.ReadToken(bytes.NewReader(typed))
		}
	}
	var token remote.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return "", fault.New(fault.InvalidInput, "No token was given, so nothing was connected.")
	}
}

func readTokenFile(path string) (remote.Token, error) {
	if path == "-" {
		return remote.ReadToken(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil { // without the path, which may be the token itself
		return "", fault.New(fault.InvalidInput, "--token-file cannot be opened: %v. It takes the path of a file that holds the token, or - for standard input.", errors.Unwrap(err))
	}
	defer file.Close()
	return remote.ReadToken(file)
}
