package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/cells"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

var _ = register((*app).execCommand, (*app).interruptCommand, (*app).restartCommand)

const maxCodeBytes = 16 << 20

func (a *app) execCommand() *cobra.Command {
	var command *cobra.Command
	var inCopy bool
	command = a.toolCommand(toolSpec{
		use: "exec CODE", short: "Run code in a kernel, outside its history; - reads it from stdin",
		tool: live.ExecuteCode,
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) (err error) {
			if arguments["code"] == "-" {
				if arguments["code"], err = readCode(ctx, command.InOrStdin()); err != nil {
					return err
				}
			}
			called := live.ExecuteCode
			if inCopy {
				called = live.ExecuteInCopy
				delete(arguments, "scratch") // a copy leaves no names anyway
			}
			result := session.Call(ctx, called, arguments)
			if err := a.printLive(result); err != nil {
				return err
			}
			if execution, ran := result.Value.(interface{ Raised() bool }); ran && execution.Raised() {
				return exitStatus(exitFindings)
			}
			return nil
		},
	})
	command.Flags().BoolVar(&inCopy, "copy", false, "run it in a confined copy of the kernel, even in mid-cell")
	return command
}

// readCode gives up when ctx ends, since a read from a terminal outlasts Ctrl-C.
func readCode(ctx context.Context, stdin io.Reader) (string, error) {
	var code []byte
	read := make(chan error, 1)
	go func() {
		var err error
		code, err = io.ReadAll(io.LimitReader(stdin, maxCodeBytes+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		if len(code) > maxCodeBytes {
			return "", fmt.Errorf("the code on stdin is over %d MiB; put the data in a file and read it from there", maxCodeBytes>>20)
		}
		return string(code), err
	}
}

func (a *app) interruptCommand() *cobra.Command {
	return a.toolCommand(toolSpec{use: "interrupt", short: "Stop what a kernel is running", tool: live.InterruptKernel})
}

func (a *app) restartCommand() *cobra.Command {
	// A command owns no kernel that it could shut down.
	return a.toolCommand(toolSpec{use: "restart", short: "Restart a kernel through its Jupyter server", tool: cells.Restart, without: []string{"shutdown"}})
}
