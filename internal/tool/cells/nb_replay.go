package cells

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/replay"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// Replay runs a notebook in a new kernel, and compares with its outputs.
var Replay = tool.Define(tool.Definition[replayArguments, Replayed]{
	Spec: tool.Spec{
		Name: "nb_replay", Title: "Replay a notebook", Effect: tool.Runs, Notebook: true, Waits: true,
		Description: "Prove that a notebook runs top to bottom: run it in a new kernel, with the user's approval, and compare with its outputs. Leaves it and its kernel alone.",
	},
	Plan: planReplay,
})

type replayArguments struct {
	Path    string   `json:"path" help:"The notebook"`
	ID      string   `json:"id" help:"Or a replay still going"`
	Stop    bool     `json:"stop" help:"End that replay"`
	Fresh   bool     `json:"fresh_env" help:"In a clean environment, built from its declarations"`
	Timeout *float64 `json:"timeout_seconds" max:"600" help:"Seconds to wait; default 30. It goes on after"`
}

const (
	// replayReadTimeout allows for a tab that sends every picture.
	replayReadTimeout = 15 * time.Second
	progressInterval  = 2 * time.Second
)

// replayJob is the State of a replay's Job. The fields after cell are set when it has ended.
type replayJob struct {
	given string // the path, as the call named it
	start Replayed
	cell  atomic.Int64

	result replay.Result
	ids    map[int]string
	err    error
}

func planReplay(ctx context.Context, c *tool.Call, arguments replayArguments) (plan tool.Plan[Replayed], err error) {
	if err := tool.RequireOne("path", "id", arguments.Path != "", arguments.ID != ""); err != nil {
		return plan, err
	}
	wait := tool.Wait(arguments.Timeout)
	if arguments.ID != "" && arguments.Fresh {
		return plan, fault.New(fault.InvalidInput, "fresh_env goes with a path, not with the id of a replay.")
	}
	if arguments.ID != "" {
		return planFollow(ctx, c, arguments, wait)
	}
	if arguments.Stop {
		return plan, fault.New(fault.InvalidInput, "stop goes with the id of a replay, not with a path.")
	}
	d, err := c.Document(ctx, arguments.Path, false)
	if err != nil {
		return plan, err
	}
	reading, cancel := context.WithTimeout(ctx, replayReadTimeout)
	defer cancel()
	content, book, wanted, err := d.ReadToReplay(reading)
	if err == nil {
		err = c.RoomForJob(wanted.Notebook)
	}
	if err != nil {
		return plan, err
	}
	launcher, err := launcherFor(reading, c, book, wanted, arguments.Fresh)
	if err != nil {
		return plan, err
	}
	cells := book.Runnable()
	plan.Intent = tool.Intent{
		Action: fmt.Sprintf("start a new kernel and replay %s, which can write files,", termtext.Count(len(cells), "cell")),
		Code:   book.Describe(launcher), Scope: wanted.Notebook, Once: true, Harmless: len(cells) == 0, Wait: wait,
	}
	state := &replayJob{given: arguments.Path, start: Replayed{Path: d.Path, InTab: content.InTab, Unsaved: d.Silent() != "", Total: content.Book.Len()}}
	plan.Run = func(ctx context.Context) (Replayed, error) {
		job, err := c.StartJob(wanted.Notebook, state, func(ctx context.Context) {
			state.result, state.err = replay.Run(ctx, book, launcher, replay.Options{
				CellTimeout: replay.DefaultCellTimeout, Redact: c.Redactor.Whole, OnCell: func(number int) { state.cell.Store(int64(number)) },
			})
			state.ids = map[int]string{}
			for _, cell := range state.result.Problems() {
				state.ids[cell.Cell] = content.Book.Cell(cell.Cell).ID
			}
		})
		if err != nil {
			return Replayed{}, err
		}
		replayed, err := follow(ctx, c, job, wait)
		if ctx.Err() != nil { // nobody has its id, to stop it by
			job.Stop()
		}
		return replayed, err
	}
	return plan, nil
}

func launcherFor(ctx context.Context, c *tool.Call, book *replay.Notebook, wanted replay.Wanted, fresh bool) (replay.Launcher, error) {
	if !fresh {
		return replay.Local(c.Settings.Workspace)(ctx, wanted)
	}
	file, err := c.OpenNotebook(wanted.Notebook) // for the files around it, as far as the caller may read
	if err != nil {
		return replay.Launcher{}, err
	}
	return book.Fresh(wanted.Notebook, file.Files, file.FilesPath)
}

// planFollow waits for a replay that was approved earlier, or stops it.
func planFollow(ctx context.Context, c *tool.Call, arguments replayArguments, wait time.Duration) (plan tool.Plan[Replayed], err error) {
	job, err := c.Job(arguments.ID)
	if err != nil {
		return plan, err
	}
	if d, err := c.Document(ctx, job.State.(*replayJob).given, true); err == nil && d.Disconnected {
		job.Stop()
		return plan, fault.New(fault.Denied, "The user has disconnected %s, so its replay was stopped.", d.Path)
	}
	plan.Harmless = true
	plan.Run = func(ctx context.Context) (Replayed, error) {
		if arguments.Stop {
			job.Stop()
			wait = tool.Wait(nil)
		}
		return follow(ctx, c, job, wait)
	}
	return plan, nil
}

func follow(ctx context.Context, c *tool.Call, job *tool.Job, wait time.Duration) (Replayed, error) {
	state := job.State.(*replayJob)
	replayed := state.start
	deadline, progress := time.After(wait), time.Tick(progressInterval)
	for waiting := true; waiting; {
		select {
		case <-ctx.Done():
			return replayed, ctx.Err()
		case <-progress:
			c.Progress(place(int(state.cell.Load()), replayed.Total))
		case <-deadline:
			waiting = false
		case <-job.Done:
			waiting = false
		}
	}
	switch replayed.Cell = int(state.cell.Load()); {
	case !job.Ended():
		replayed.ID = job.ID
	case errors.Is(state.err, context.Canceled):
		replayed.Stopped = true
	case state.err != nil:
		return replayed, state.err
	default:
		replayed.Result, replayed.IDs = state.result, state.ids
		replayed.Images = showPictures(ctx, c, state.result.Pictures)
	}
	return replayed, nil
}
