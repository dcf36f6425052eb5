package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const choiceTimeout = 10 * time.Second

// Outcome is the result of a connect or a disconnect.
type Outcome struct {
	Kernel   Row
	Message  string   // the new state, in a sentence
	Warnings []string // what could not be done
}

// Choose connects or disconnects the kernel that query names, and starts or ends its recording.
func Choose(ctx context.Context, config settings.Settings, set *targets.Set, query string, choice choices.Choice) (Outcome, error) {
	info, err := set.Find(ctx, query)
	if err != nil && remote.IsURL(query) && fault.Of(err, fault.NoKernel).Code == fault.NoKernel {
		if local, isLocal := findLocalByURL(ctx, config, set, query); isLocal {
			info, err = local, nil
		}
	}
	if err != nil && choice == choices.Disconnected && fault.Of(err, fault.NoKernel).Code != fault.AmbiguousKernel {
		dead, path := catalog.FindStale(set.All(ctx), set.Workspace(), query), discovery.Canonical(query)
		if store, _ := choices.Open(); len(dead) == 0 && (store.Connects(path) || store.Hides(path)) {
			return withoutKernel(config, path, "is disconnected", store.ChooseNotebook(path, choice))
		}
		return disconnectDead(ctx, config, dead, err)
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := apply(ctx, config, info, choice, false)
	if err == nil && info.IsRemote() && choice == choices.Disconnected {
		if local, isLocal := findLocal(ctx, set, info.ID); isLocal { // or it would be a target again by its folder
			_, err = apply(ctx, config, local, choice, false)
		}
	}
	return outcome, err
}

// withoutKernel reports a changed choice for a notebook in VS Code that has no known kernel. err is that of storing it.
func withoutKernel(config settings.Settings, path, state string, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, storeFailure(err)
	}
	row := Row{Notebook: catalog.WorkspaceOf(config).Display(path), State: Stale}
	return Outcome{Kernel: row, Message: catalog.Label("", row.Notebook) + " " + state + ". No running kernel has named it."}, nil
}

// disconnectDead hides kernels that have died, whose code and output an agent may still hold.
// One notebook can have left several. With none, it fails with notFound.
func disconnectDead(ctx context.Context, config settings.Settings, dead []catalog.KernelInfo, notFound error) (Outcome, error) {
	outcome, err := Outcome{}, notFound
	for _, info := range dead {
		if outcome, err = apply(ctx, config, info, choices.Disconnected, false); err != nil {
			break
		}
	}
	return outcome, err
}

func apply(ctx context.Context, config settings.Settings, info catalog.KernelInfo, choice choices.Choice, record bool) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, choiceTimeout)
	defer cancel()
	if err := info.Entry.ChooseThroughRestarts(choice, info.Dir); err != nil {
		return Outcome{}, storeFailure(err)
	}
	info.Choice = choice
	var state string
	var warnings []string
	if choice == choices.Connected {
		state, warnings = startRecording(ctx, info, record)
	} else {
		state, warnings = cleanUp(ctx, config, info)
	}
	if info.IsRemote() && choice == choices.Disconnected {
		if err := remote.Remove(info.ConnectionFile); err != nil {
			return Outcome{}, fault.New(fault.StoreError, "The kernel is disconnected, but its token is still stored: %v. Delete that file.", err)
		}
		state += " Its token is deleted."
	}
	row := RowOf(info, catalog.WorkspaceOf(config))
	label := catalog.Label(catalog.ShortID(row.ID, nil), row.Notebook)
	if row.Server != "" {
		label += " on " + row.Server
	}
	return Outcome{row, label + " " + state, warnings}, nil
}

// isNewerFormat recognises the one store error that already has a message for the user.
func isNewerFormat(err error) bool { return fault.Of(err, fault.StoreError).Code == fault.Unsupported }

func storeFailure(err error) error {
	if isNewerFormat(err) {
		return err
	}
	return fault.New(fault.StoreError, "The choice cannot be stored: %v. Make room or fix access there, or set KERNELTAP_STATE_DIR.", err)
}

func startRecording(ctx context.Context, info catalog.KernelInfo, record bool) (outcome string, warnings []string) {
	outcome = "is connected: agents in any workspace can see it."
	if info.IsRemote() && !record && !recorder.StatusOf(info.Entry).Running {
		outcome += " It is not recorded, so only a running agent gets its plots; --record changes that."
	} else if err := recorder.Start(ctx, info.Entry, recorder.StartOptions{PID: info.PID}); err != nil {
		warnings = []string{fmt.Sprintf("It is not being recorded, so only a running agent will get its plots: %v", err)}
	} else {
		outcome += " Its output and newest 20 plots are being recorded."
	}
	if info.IsRemote() {
		outcome += "\n" + replayNotice
	}
	return outcome, warnings
}

func cleanUp(ctx context.Context, config settings.Settings, info catalog.KernelInfo) (outcome string, warnings []string) {
	if err := recorder.Stop(ctx, info.Entry); err != nil {
		warnings = append(warnings, fmt.Sprintf("The recording in %s could not be deleted: %v", info.Entry.Dir, err))
	}
	if vscode.Launched(info.ConnectionFile) && info.Kind == kinds.IPyKernel && info.File == "" {
		warnings = append(warnings, "This kernel has not named its notebook, so after a restart in VS Code it may be seen again. If so, disconnect it once more.")
	}
	switch err := removeProbe(ctx, config, info); {
	case err == nil, errors.Is(err, remote.ErrGone):
	case info.IsRemote():
		warnings = append(warnings, fmt.Sprintf("The probe may be in the kernel until that restarts. %v", err))
	default:
		warnings = append(warnings, fmt.Sprintf("The probe may still be in the kernel; disconnect again when it is idle. %v", err))
	}
	return "is disconnected: agents cannot see it.", warnings
}

func removeProbe(ctx context.Context, config settings.Settings, info catalog.KernelInfo) error {
	if !info.Running { // its ports may be another kernel's by now
		return nil
	}
	client := remote.Attach(info.ConnectionFile, kernelproto.Options{AllowRemote: true})
	defer client.Close()
	inspector := inspect.New(client.Client, inspect.Options{Mode: inspect.Mode(config.Probe), Kind: inspect.Kind(info.Kind), Hints: info.Hints})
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
