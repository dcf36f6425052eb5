package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const choiceTimeout = 10 * time.Second

// Outcome is what came of a choice.
type Outcome struct {
	Kernel   Row
	Message  string   // what is now so
	Warnings []string // what could not be done
}

// Choose connects or disconnects the kernel that query names, and starts or ends its recording.
func Choose(ctx context.Context, config settings.Settings, set *targets.Set, query string, choice choices.Choice) (Outcome, error) {
	kernel, err := set.Find(ctx, query)
	if err != nil && remote.IsURL(query) && fault.Of(err, fault.NoKernel).Code == fault.NoKernel {
		if twin, isLocal := findTwinByURL(ctx, config, set, query); isLocal {
			kernel, err = twin, nil
		}
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := apply(ctx, config, kernel, choice, false)
	if err == nil && kernel.IsRemote() && choice == choices.Disconnected {
		if twin, isLocal := localTwin(ctx, set, kernel.ID); isLocal { // or it would be a target again by its folder
			_, err = apply(ctx, config, twin, choice, false)
		}
	}
	return outcome, err
}

func apply(ctx context.Context, config settings.Settings, kernel targets.Sighting, choice choices.Choice, record bool) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, choiceTimeout)
	defer cancel()
	if err := kernel.Entry.Choose(choice); err != nil {
		return Outcome{}, storeFailure(err)
	}
	kernel.Choice = choice
	var state string
	var warnings []string
	if choice == choices.Connected {
		state, warnings = admit(ctx, kernel, record)
	} else {
		state, warnings = withdraw(ctx, config, kernel)
	}
	if kernel.IsRemote() && choice == choices.Disconnected {
		if err := remote.Remove(kernel.ConnectionFile); err != nil {
			return Outcome{}, fault.New(fault.StoreError, "The kernel is disconnected, but its token is still stored: %v. Delete that file.", err)
		}
		state += " Its token is deleted."
	}
	row := RowOf(kernel, targets.WorkspaceOf(config))
	label := targets.Label(targets.ShortID(row.ID, nil), row.Notebook)
	if row.Server != "" {
		label += " on " + row.Server
	}
	return Outcome{row, label + " " + state, warnings}, nil
}

// isNewerFormat is true of the one refusal that a store words itself.
func isNewerFormat(err error) bool { return fault.Of(err, fault.StoreError).Code == fault.Unsupported }

func storeFailure(err error) error {
	if isNewerFormat(err) {
		return err
	}
	return fault.New(fault.StoreError, "The choice cannot be stored: %v. Make room or fix access there, or set KERNELTAP_STATE_DIR.", err)
}

func admit(ctx context.Context, kernel targets.Sighting, record bool) (outcome string, warnings []string) {
	outcome = "is connected: agents in any workspace can see it."
	if kernel.IsRemote() && !record && !recorder.StatusOf(kernel.Entry).Running {
		outcome += " It is not recorded, so only a running agent gets its plots; --record changes that."
	} else if err := recorder.Start(ctx, kernel.Entry, recorder.StartOptions{PID: kernel.PID}); err != nil {
		warnings = []string{fmt.Sprintf("It is not being recorded, so only a running agent will get its plots: %v", err)}
	} else {
		outcome += " Its output and newest 20 plots are being recorded."
	}
	if kernel.IsRemote() {
		outcome += "\n" + replayNotice
	}
	return outcome, warnings
}

func withdraw(ctx context.Context, config settings.Settings, kernel targets.Sighting) (outcome string, warnings []string) {
	if err := recorder.Stop(ctx, kernel.Entry); err != nil {
		warnings = append(warnings, fmt.Sprintf("The recording in %s could not be deleted: %v", kernel.Entry.Dir, err))
	}
	switch err := removeProbe(ctx, config, kernel); {
	case err == nil, errors.Is(err, remote.ErrGone):
	case kernel.IsRemote():
		warnings = append(warnings, fmt.Sprintf("The probe may be in the kernel until that restarts. %v", err))
	default:
		warnings = append(warnings, fmt.Sprintf("The probe may still be in the kernel; disconnect again when it is idle. %v", err))
	}
	return "is disconnected: agents cannot see it.", warnings
}

func removeProbe(ctx context.Context, config settings.Settings, kernel targets.Sighting) error {
	client := remote.Attach(kernel.ConnectionFile, kernelproto.Options{AllowRemote: true})
	defer client.Close()
	inspector := inspect.New(client.Client, inspect.Options{Mode: inspect.Mode(config.Probe), Kind: inspect.Kind(kernel.Kind), Hints: kernel.Hints})
	defer inspector.Close()
	opening, cancel := context.WithTimeout(ctx, choiceTimeout/2)
	defer cancel()
	release, err := client.Hold(opening)
	defer release()
	if err != nil {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, choiceTimeout/4)
	defer cancel()
	return inspector.Remove(ctx)
}
