package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/jupyter/kernelspec"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

var _ = register((*app).launchCommand)

// launchPatience bounds how long a stuck state directory can hold up a kernel.
const launchPatience = 2 * time.Second

// launchCommand is what kernelspecs run. Installed specs outlive a release, so its flags must stay.
func (a *app) launchCommand() *cobra.Command {
	var connectionFile string
	var pid int
	command := &cobra.Command{
		Use:    "launch --connection-file FILE (-- KERNEL_COMMAND... | --pid PID)",
		Short:  "Connect and record a kernel that is about to start",
		Hidden: true,
		RunE: func(command *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				if connectionFile == "" || pid <= 0 {
					return errors.New("launch needs --connection-file, and the kernel's command or --pid")
				}
				if err := recordFromStart(connectionFile, pid); err != nil {
					a.warnNotRecorded(err)
				}
				return nil
			}
			connectionFile, argv = kernelspec.Complete(connectionFile, argv)
			if err := a.recordThroughChild(command.Context(), connectionFile); err != nil {
				a.warnNotRecorded(err)
			}
			// Like Jupyter, accept a program that PATH finds in the current directory.
			program, err := exec.LookPath(argv[0])
			if err == nil || errors.Is(err, exec.ErrDot) {
				err = becomeKernel(program, argv)
			}
			if _, ran := errors.AsType[exitStatus](err); ran {
				return err
			}
			return fmt.Errorf("cannot start the kernel: %w; if it has moved, run `kerneltap install-kernel` again", err)
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&connectionFile, "connection-file", "", "the kernel's connection `file`")
	command.Flags().IntVar(&pid, "pid", 0, "the kernel's process, if the caller starts it")
	return command
}

func (a *app) warnNotRecorded(err error) {
	a.warn("this kernel is not recorded: " + err.Error())
}

// recordThroughChild keeps the recorder from being the kernel's child, which the user's code
// could wait for or kill, and keeps a crash away from the process that becomes the kernel.
func (a *app) recordThroughChild(ctx context.Context, connectionFile string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, launchPatience)
	defer cancel()
	child := exec.CommandContext(ctx, self, "launch", "--connection-file="+connectionFile, "--pid="+strconv.Itoa(os.Getpid()))
	child.Stderr = os.Stderr
	if err := child.Start(); err != nil {
		return err
	}
	// Not even SIGKILL ends a process that waits for a dead network mount.
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	select {
	case err = <-ended:
		return err
	case <-time.After(launchPatience + launchPatience/10):
		return errors.New("the state directory does not answer")
	}
}

func recordFromStart(connectionFile string, pid int) error {
	store, err := choices.Open()
	if err != nil {
		return err
	}
	entry := store.Of(connectionFile)
	// A restart comes this way too, and must not undo the user's choice.
	if err := entry.ConnectByKernelspec(); err != nil || entry.Choice() == choices.Disconnected {
		return err
	}
	return recorder.Spawn(entry, pid)
}
