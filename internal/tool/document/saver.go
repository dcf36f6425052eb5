package document

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/nbedit"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/outputs"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
)

const (
	// saveInterval paces the writes of output that comes while no call waits for it.
	saveInterval = 2 * time.Second
	checkTimeout = 4 * time.Second
	// maxAttempts bounds the writes of one output that fail in a row.
	maxAttempts = 5
)

// Savers write the outputs of cells that run without a tab to their files. The zero value is ready for use.
type Savers struct {
	mu  sync.Mutex
	all map[*kernel.Kernel]*saver
}

// saver serves one kernel for as long as that is a target, since a cell can outlast its call, and update an earlier one's display.
type saver struct {
	*outputs.Collector
	latest atomic.Pointer[string] // the request that was sent last
	stop   context.CancelFunc

	mu      sync.Mutex // held through a write
	locator Locator
	file    string
	runs    map[string]*savedRun // by request; the last of each cell
	strays  []string             // requests that were no cell's at the last write
	sending atomic.Int64         // cells whose request may have output before it is known
}

// savedRun is one run of a cell.
type savedRun struct {
	cell     Runnable
	written  bool
	count    int // as last written
	attempts int // that are left for output which is not in the file
	problem  error
}

func (s *Savers) of(d *Document) *saver {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, targets := d.Kernel, d.locator.Targets
	if s.all[k] != nil {
		return s.all[k]
	}
	ctx, stop := context.WithCancel(context.Background())
	made := &saver{Collector: outputs.New(outputs.DefaultLimits), runs: map[string]*savedRun{}, stop: stop}
	if s.all == nil {
		s.all = map[*kernel.Kernel]*saver{}
	}
	s.all[k] = made
	k.SetListener(made)
	go func() {
		for pause.For(ctx, saveInterval) && slices.Contains(targets.Current(), k) {
			made.save(ctx)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.all[k] == made {
			delete(s.all, k)
		}
		k.DropListener(made)
	}()
	return made
}

// saveAll writes what is pending for a kernel, and then nothing more.
func (s *Savers) saveAll(ctx context.Context, k *kernel.Kernel) {
	s.mu.Lock()
	last := s.all[k]
	delete(s.all, k)
	s.mu.Unlock()
	if last != nil {
		last.save(ctx)
		last.stop()
	}
}

// Close writes what is pending.
func (s *Savers) Close() {
	s.mu.Lock()
	kernels := slices.Collect(maps.Keys(s.all))
	s.mu.Unlock()
	for _, k := range kernels {
		s.saveAll(context.Background(), k)
	}
}

// Lose blames the cell that was sent last.
func (s *saver) Lose() {
	if request := s.latest.Load(); request != nil {
		s.Collector.Lose(*request)
	}
}

func (s *saver) follow(d *Document, cell Runnable, request string) *savedRun {
	s.latest.Store(&request)
	s.mu.Lock()
	defer s.mu.Unlock()
	for earlier, run := range s.runs {
		if run.cell.ID == cell.ID {
			s.drop(earlier, nil)
		}
	}
	s.locator, s.file = d.locator, d.file
	s.runs[request] = &savedRun{cell: cell, attempts: maxAttempts}
	return s.runs[request]
}

func (s *saver) drop(request string, why error) {
	if run := s.runs[request]; run.attempts > 0 {
		run.problem = why
	}
	delete(s.runs, request)
	s.Forget(request)
}

func (s *saver) save(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := slices.Concat(s.strays, s.Changed())
	s.strays = nil
	for _, request := range changed {
		switch run := s.runs[request]; {
		case run != nil:
			run.attempts = maxAttempts
		case s.sending.Load() == 0:
			s.Forget(request)
		case !slices.Contains(s.strays, request):
			s.strays = append(s.strays, request)
		}
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.runs)), func(run *savedRun) bool { return run.attempts > 0 }) {
		return
	}
	err := s.write(ctx)
	for again := 0; again < 2 && err != nil && fault.Of(err, "").Code == fault.Conflict; again++ {
		err = s.write(ctx)
	}
	for _, run := range s.runs {
		if run.attempts > 0 {
			if run.problem, run.attempts = err, run.attempts-1; err == nil {
				run.attempts = 0
			}
		}
	}
	slog.Debug("saved outputs", "notebook", s.file, "error", err)
}

var (
	errOpened      = fault.New(fault.Conflict, "The notebook has been opened in an editor, or disconnected.")
	errCellChanged = fault.New(fault.Conflict, "The file has changed there since the cell was sent.")
)

// write starts from the file as it is now, and touches only cells that are still those which ran.
func (s *saver) write(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	d, err := s.locator.ByPath(ctx, s.file)
	if err == nil {
		err = d.FindTab(ctx)
	}
	if err != nil {
		return err
	}
	if d.InTab() || d.requireReachable() != nil || d.InOtherEditor() {
		for request := range s.runs { // what the user saves from now on is newer
			s.drop(request, errOpened)
		}
		return nil
	}
	content, err := d.readFile()
	if err != nil {
		return err
	}
	cells, err := content.cells()
	if err != nil {
		return err
	}
	var batch []edit.Run
	places := map[*savedRun]int{}
	for request, run := range s.runs {
		at := indexOf(cells, run.cell.ID)
		if at < 0 || cells[at].Type != "code" || cells[at].Source != run.cell.source || run.written && content.Book.Cell(at+1).Count != run.count {
			s.drop(request, errCellChanged)
		} else if run.attempts > 0 {
			ran := s.Cell(request)
			batch, places[run] = append(batch, edit.Run{Cell: run.cell.ID, Count: ran.Count, Outputs: ran.JSON()}), at
		}
	}
	if len(batch) == 0 {
		return nil
	}
	edited, ids, err := edit.SetRuns(content.data, batch)
	if limit := s.locator.Settings.Notebook.MaxBytes; err == nil && int64(len(edited)) > limit {
		err = fault.New(fault.TooLarge, "The notebook would outgrow notebook.maxBytes (%d).", limit)
	}
	if err == nil {
		err = nbedit.Amend(d.file, content.data, edited)
	}
	if err != nil {
		return err
	}
	for run, at := range places {
		written := batch[slices.IndexFunc(batch, func(b edit.Run) bool { return b.Cell == run.cell.ID })]
		run.written, run.count, run.cell.ID = true, written.Count, ids[at]
	}
	return nil
}

// SavesOutputs reports whether the outputs of a run go to the file.
func (d *Document) SavesOutputs() bool {
	return !d.InTab() && d.locator.inWorkspace(d.file) && d.locator.Owned.Started(d.Kernel.Info()) && !d.InOtherEditor()
}

// Saving reports whether this Document's runs were sent to be saved.
func (d *Document) Saving() bool { return d.saver != nil }

// SaveOutputs writes what this Document's runs have given so far. It returns the ids of the cells
// for which that failed, and the first cause. Later output follows by itself.
func (d *Document) SaveOutputs(ctx context.Context) (unsaved []string, cause error) {
	if d.saver == nil {
		return nil, nil
	}
	d.saver.save(context.WithoutCancel(ctx))
	d.saver.mu.Lock()
	defer d.saver.mu.Unlock()
	for _, run := range d.runs {
		if run.problem != nil {
			unsaved, cause = append(unsaved, run.cell.ID), cmp.Or(cause, run.problem)
		}
	}
	return unsaved, cause
}
