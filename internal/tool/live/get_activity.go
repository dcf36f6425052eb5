package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// GetActivity shows what ran in a kernel.
var GetActivity = tool.Define(tool.Definition[activityArguments, Activity]{
	Spec: tool.Spec{
		Name: "get_activity", Title: "Show recent activity", Effect: tool.Reads, Kernel: tool.OptionalKernel,
		Description: "Show what ran in the kernel, oldest first: code, output so far, result, errors, image ids, duration, and by whom.",
	},
	Run:    getActivity,
	Cached: func(activityArguments) bool { return true },
})

type activityArguments struct {
	Since  string `json:"since" help:"Only runs after this id or In[n]"`
	Limit  int    `json:"limit" min:"1" help:"Runs to show; default: the newest 10"`
	ID     string `json:"id" help:"Show this run, or In[n], in full"`
	Offset int    `json:"offset" help:"Runs to skip, back from the newest or on from since; with id, characters to skip"`
	Filter string `json:"filter" help:"Only runs whose code or output holds this text"`
}

// Activity is what GetActivity returns.
type Activity struct {
	Runs        []Run `json:"runs"` // oldest first
	Total       int   `json:"total"`
	DroppedRuns int   `json:"droppedRuns"`

	Whole      bool     `json:"-"` // one run was asked for by its id
	Forward    bool     `json:"-"` // Runs go on from an earlier one, not back from the newest
	Candidates int      `json:"-"` // the runs that Offset counts among
	Offset     int      `json:"-"`
	Notes      []string `json:"-"` // what may be missing
	Filter     string   `json:"-"`
	// Ended holds the ids of the runs that had ended, returned or not.
	Ended []string `json:"-"`
}

const defaultRuns = 10

func getActivity(ctx context.Context, c *tool.Call, arguments activityArguments) (Activity, error) {
	if arguments.ID != "" && arguments.Since != "" {
		return Activity{}, fault.New(fault.InvalidInput, "Pass id for one run or since for several, not both.")
	}
	if arguments.ID != "" && arguments.Filter != "" {
		return Activity{}, fault.New(fault.InvalidInput, "Pass id for one run or filter to search, not both.")
	}
	recoveryErr := c.Kernel.RecoverHistory(ctx)
	runs := c.Kernel.Runs()
	activity := Activity{
		Total: len(runs), DroppedRuns: c.Kernel.Summary().DroppedRuns,
		Whole: arguments.ID != "", Forward: arguments.Since != "", Offset: arguments.Offset, Filter: arguments.Filter,
	}
	for _, run := range runs {
		if run.Status != capture.StatusRunning {
			activity.Ended = append(activity.Ended, run.ID)
		}
	}
	runs, err := activity.choose(ctx, c, runs, arguments)
	if err != nil {
		return Activity{}, err
	}
	for _, run := range runs {
		activity.Runs = append(activity.Runs, RunOf(run.Read()))
	}
	if recoveryErr != nil && !activity.Whole {
		start := "kerneltap attached (" + termtext.Ago(c.Kernel.Attached()) + ")"
		if recorded := c.Kernel.RecordedSince(); !recorded.IsZero() && recorded.Before(c.Kernel.Attached()) {
			start = "recording began (" + termtext.Ago(recorded) + ")"
		}
		activity.Notes = append(activity.Notes, fmt.Sprintf("Runs from before %s may be missing. %s", start, kernel.Classify(recoveryErr).Message))
	}
	if recoveryErr != nil && c.Kernel.Status().Overruns > 0 {
		activity.Notes = append(activity.Notes, "kerneltap fell behind the kernel's output, so later runs may be missing too.")
	}
	if activity.DroppedRuns > 0 && !activity.Whole {
		activity.Notes = append(activity.Notes, termtext.Count(activity.DroppedRuns, "older run")+" dropped to bound memory.")
	}
	activity.Notes = append(activity.Notes, lostMessages(c.Kernel.Status())...)
	return activity, nil
}

func (a *Activity) choose(ctx context.Context, c *tool.Call, runs []redact.Run, arguments activityArguments) ([]redact.Run, error) {
	if id := cmp.Or(arguments.ID, arguments.Since); id != "" {
		index, err := findRun(runs, id)
		if err != nil {
			return nil, err
		}
		if a.Whole {
			return runs[index : index+1], nil
		}
		runs = runs[index+1:]
	}
	if a.Filter != "" {
		runs = a.search(ctx, c, runs)
	}
	a.Candidates = len(runs)
	skipped := min(arguments.Offset, len(runs))
	count := min(cmp.Or(arguments.Limit, defaultRuns), len(runs)-skipped)
	if a.Forward {
		return runs[skipped:][:count], nil
	}
	return runs[len(runs)-skipped-count:][:count], nil
}

func lostMessages(status kernelproto.Status) (notes []string) {
	if status.Dropped > 0 {
		notes = append(notes, termtext.Count(status.Dropped, "message")+" from the kernel could not be read (over 64 MiB, malformed or wrongly signed), so output may be missing.")
	}
	if status.RateLimited > 0 {
		notes = append(notes, fmt.Sprintf("The server's rate limit dropped messages %s, so some runs lack output or images. ZMQChannelsWebsocketConnection.limit_rate=False on the server lifts it.", termtext.Count(status.RateLimited, "time")))
	}
	return notes
}

// findRun also takes In[n], for the newest run with that count.
func findRun(runs []redact.Run, id string) (int, error) {
	for index, run := range slices.Backward(runs) {
		if run.ID == id || run.Count > 0 && id == fmt.Sprintf("In[%d]", run.Count) {
			return index, nil
		}
	}
	return 0, fault.New(fault.NotFound, "No kept run has the id %q. Leave it out to see the newest runs and their ids.", termtext.Line(id, 60))
}

// Text shows as many of the runs as fit, and says how to get the rest.
func (a Activity) Text(to tool.Audience) string {
	text := &page.Builder{}
	if a.Whole {
		writeWholeRun(text, to, a.Runs[0], a.Offset)
	} else {
		a.writeRuns(text, to)
	}
	for _, note := range a.Notes {
		text.Line(note)
	}
	return text.String()
}

func (a Activity) writeRuns(text *page.Builder, to tool.Audience) {
	runs := slices.Clone(a.Runs)
	if !a.Forward { // the newest matter most
		slices.Reverse(runs)
	}
	var blocks []string
	room := page.Chars
	for _, run := range runs {
		block := run.brief(to)
		if a.Filter != "" && !holds(block, a.Filter) {
			block += "\n  match: " + run.match(a.Filter)
		}
		if room -= utf8.RuneCountInString(block) + 1; room < 0 {
			break
		}
		blocks = append(blocks, block)
	}
	shown, more := runs[:len(blocks)], a.Candidates-a.Offset-len(blocks)

	if a.Filter == "" {
		text.Linef("%d of %d run(s), oldest first:", len(shown), a.Candidates)
	} else {
		text.Linef("%d of %d run(s) that hold the text, oldest first:", len(shown), a.Candidates)
	}
	if !a.Forward {
		if slices.Reverse(blocks); more > 0 {
			text.Linef("(%d earlier: pass %s)", more, to.Hint("offset", a.Offset+len(shown)))
		}
	}
	for _, block := range blocks {
		text.Line(block)
	}
	if more > 0 && a.Forward {
		text.Linef("... and %d more: pass %s.", more, to.Hint("since", shown[len(shown)-1].ID))
	}
	if slices.ContainsFunc(shown, func(run Run) bool { return run.Recovered }) {
		text.Line("Recovered runs are from the kernel's own history, from before kerneltap attached or while it was behind: their plots are missing, and some output may be.")
	}
}

func writeWholeRun(text *page.Builder, to tool.Audience, run Run, offset int) {
	body := []rune(run.body(func(_, section string) string { return section }))
	start := min(offset, len(body))
	end := min(start+page.Chars, len(body))
	// End the page with a whole line, unless lines are very long.
	for i := end - 1; end < len(body) && i > start+page.Chars/2; i-- {
		if body[i] == '\n' {
			end = i + 1
			break
		}
	}
	text.Line(run.heading())
	text.Line(strings.TrimSuffix(string(body[start:end]), "\n"))
	if offset > 0 && start == end {
		text.Linef("Nothing from %s: this run has %d characters.", to.Hint("offset", offset), len(body))
	}
	if end < len(body) {
		text.Linef("... and %d more characters: pass %s.", len(body)-end, to.Hint("offset", end))
	}
}
