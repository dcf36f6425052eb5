package main

import (
	"cmp"
	"context"
	"io"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/kerneltap/kerneltap/internal/audit"
	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/kernel/replay"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/cells"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
)

var _ = register((*app).replayCommand)

const (
	failDifference = "difference"
	// replayGCPercent keeps a flood's garbage small. Little else is on the heap, so collecting is cheap.
	replayGCPercent = 20
)

type replayer struct {
	*app
	elsewhere
	format, failOn     *choice
	jobs               int
	kernelName, output string
	capture            bool
	options            replay.Options

	config settings.Settings
	source replay.Source
}

func (a *app) replayCommand() *cobra.Command {
	r := &replayer{app: a}
	command := &cobra.Command{
		Use:   "replay PATH...",
		Short: "Run notebooks from top to bottom in new kernels, and compare with their saved outputs",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) (err error) {
			if a.json = a.json || r.format.value == "json"; a.json {
				r.format.value = "json"
			}
			if r.config, err = a.loadSettings(); err != nil {
				return err
			}
			r.source = replay.Local(r.config.Workspace)
			host, err := r.reachServer(command.Context(), command.Flags().Changed("server"))
			if err != nil {
				return err
			} else if host != nil {
				defer host.Close()
				r.source = replay.OnServer(host, r.config.Workspace, func(err error) { r.warn(err.Error()) })
			}
			ctx := command.Context()
			if !signal.Ignored(syscall.SIGHUP) { // as under nohup
				var stop context.CancelFunc
				ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP) // a closed terminal must leave no kernel on a server
				defer stop()
			}
			return r.run(ctx, paths)
		},
	}
	r.format = addChoice(command, "format", "the report's form", "text", "json", "markdown", "junit")
	r.failOn = addChoice(command, "fail-on", "exit 1 on this, or on worse", "failure", failDifference, failNever)
	flags := command.Flags()
	flags.IntVar(&r.jobs, "jobs", 0, "run `N` notebooks at once (default: one for each core)")
	flags.DurationVar(&r.options.CellTimeout, "cell-timeout", replay.DefaultCellTimeout, "fail a cell that runs longer; 0 for no limit")
	flags.BoolVar(&r.options.Twice, "twice", false, "run again in a second kernel, to tell random output from stale")
	flags.StringVar(&r.kernelName, "kernel-name", "", "use the kernelspec of this `name`, not the notebook's")
	flags.StringVar(&r.output, "output", "", "write the executed copy of one notebook to this `file`")
	flags.BoolVar(&r.capture, "capture", false, "store each notebook, its audit and its verdict as evidence")
	r.addFlags(command)
	a.addJSONFlag(command)
	return command
}

func (r *replayer) run(ctx context.Context, paths []string) error {
	found := audit.Find(ctx, paths)
	for _, warning := range found.Warnings {
		r.warn(warning)
	}
	switch {
	case r.jobs < 0 || r.options.CellTimeout < 0:
		return fault.New(fault.InvalidInput, "--jobs and --cell-timeout cannot be negative.")
	case len(found.Notebooks) == 0:
		return fault.New(fault.NotFound, "There is no notebook to replay there.")
	case r.jobs == 0:
		r.jobs = runtime.GOMAXPROCS(0)
	}
	if r.options.Keep = r.output != ""; r.options.Keep {
		if err := checkOutput(r.output, found.Notebooks); err != nil {
			return err
		}
	}
	opener, err := nbfile.Anywhere(r.config)
	if err != nil {
		return err
	}
	defer opener.Close()
	debug.SetGCPercent(replayGCPercent)
	entries := r.all(ctx, opener, found.Notebooks)
	if err := r.writeReplay(entries); err != nil {
		return err
	}
	return r.verdict(entries)
}

// all shows a bar of notebooks, or of the cells of a single one.
func (r *replayer) all(ctx context.Context, opener *nbfile.Opener, paths []string) []replay.Entry {
	entries := make([]replay.Entry, len(paths))
	step, finish := r.progress(len(paths))
	defer finish()
	var jobs errgroup.Group
	jobs.SetLimit(r.jobs)
	for i, path := range paths {
		jobs.Go(func() error {
			defer step()
			result, err := r.one(ctx, opener, path, len(paths) == 1)
			if err != nil && ctx.Err() != nil {
				err = fault.New(fault.Timeout, "The replay was stopped before its end.")
			}
			entries[i] = replay.Entry{Path: filepath.ToSlash(path), OK: true, Result: &result}
			if err != nil {
				failure := fault.Of(err, fault.KernelDead)
				entries[i] = replay.Entry{Path: entries[i].Path, Error: &fault.Error{Code: failure.Code, Message: secrets.RedactCut(failure.Message)}}
			}
			return nil
		})
	}
	_ = jobs.Wait() // each failure is in its entry
	return entries
}

func (r *replayer) one(ctx context.Context, opener *nbfile.Opener, path string, alone bool) (result replay.Result, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	file, err := opener.Open(path, nil)
	if err != nil {
		return result, err
	}
	book, err := replay.Read(file.Data)
	if err == nil && r.options.Keep {
		err = book.CheckCopy()
	}
	if err != nil {
		return result, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return result, err
	}
	var launcher replay.Launcher
	if r.freshEnv {
		launcher, err = book.Fresh(absolute, file.Files, file.FilesPath)
	} else {
		launcher, err = r.source(ctx, book.Wanted(absolute, r.kernelName))
	}
	if err = cmp.Or(err, r.refuseIfBlocked(book, launcher)); err != nil {
		return result, err
	}
	storeVerdict := r.beginCapture(file)
	options := r.options
	if alone {
		total := len(book.Runnable())
		if options.Twice {
			total *= 2
		}
		step, finish := r.progress(total + 1) // a cell counts as it starts, and a full bar would vanish
		defer finish()
		options.OnCell = func(int) { step() }
	}
	if result, err = replay.Run(ctx, book, launcher, options); err != nil {
		return result, err
	}
	savePictures(&result)
	if options.Keep {
		err = writeOutput(r.output, path, result.Executed)
	}
	return result, cmp.Or(err, storeVerdict(&result))
}

// refuseIfBlocked holds the command to the same patterns as the tool.
func (r *replayer) refuseIfBlocked(book *replay.Notebook, launcher replay.Launcher) error {
	code := []any{launcher.Description}
	for _, cell := range book.Runnable() {
		code = append(code, cell.Source)
	}
	if pattern, blocked := (policy.Policy{Security: r.config.Security}).CodeBlockedBy(cells.Replay.Name, code); blocked {
		return policy.Refusal(pattern)
	}
	return nil
}

func (r *replayer) writeReplay(entries []replay.Entry) error {
	var text string
	switch r.format.value {
	case "json":
		return r.printJSON(map[string]any{"notebooks": entries})
	case "markdown":
		text = replay.Markdown(entries)
	case "junit":
		text = replay.JUnit(entries, r.failOn.value == failDifference)
	default:
		text = replay.Text(entries)
	}
	_, err := io.WriteString(r.stdout, text)
	return err
}

func (r *replayer) verdict(entries []replay.Entry) error {
	fails := func(e replay.Entry) bool {
		return e.Verdict == replay.Fails && r.failOn.value != failNever || e.Verdict == replay.Differs && r.failOn.value == failDifference
	}
	switch {
	case slices.ContainsFunc(entries, func(e replay.Entry) bool { return !e.OK }):
		return exitStatus(exitError)
	case slices.ContainsFunc(entries, fails):
		return exitStatus(exitFindings)
	}
	return nil
}
