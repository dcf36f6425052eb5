package main

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/frugal"
	"github.com/kerneltap/kerneltap/internal/kernel/naming"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// recorderMemoryGoal is near the most that a recorder needs: its images, a copy while it rewrites
// the journal, and two messages. Without it, garbage more than doubles that in a flood of large images.
const recorderMemoryGoal = 256 << 20

var _ = register((*app).recordCommand)

func (a *app) recordCommand() *cobra.Command {
	var pid int
	command := &cobra.Command{
		Use:    "record CONNECTION_FILE",
		Short:  "Record a connected kernel; `connect` starts this in the background",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			recorder.CloseInherited()
			frugal.GiveWay()
			debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), recorderMemoryGoal))
			store, err := choices.Open()
			if err != nil {
				return err
			}
			go recorder.Expire(command.Context(), store)
			entry := store.Of(arguments[0])
			notebook := entry.File() // the entry expires with its kernel
			if err := recorder.Run(command.Context(), entry, pid); err != nil {
				return err
			}
			naming.AwaitRestart(command.Context(), store, entry.ConnectionFile, cmp.Or(notebook, entry.File()))
			return nil
		},
	}
	command.Flags().IntVar(&pid, "pid", 0, "the kernel's process: the recorder waits for its ports while it lives")
	return command
}
