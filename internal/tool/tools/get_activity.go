package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// GetActivity shows the timeline of runs.
var GetActivity = liveTool[activityArguments]{
	Tool: Tool{
		Name: "get_activity", Title: "Show recent activity", ReadOnly: true, listens: true,
		Description: "Show what ran in the kernel, oldest first: code, output so far, result, errors, image ids, duration, and by whom.",
	},
	empty: activity{},
	run:   getActivity,
}.define()

type activityArguments struct {
	Since  string `json:"since" help:"Only runs after the one with this id"`
	Limit  int    `json:"limit" min:"1" help:"Runs to show; default: the newest 10"`
	ID     string `json:"id" help:"Show this run in full"`
	Offset int    `json:"offset" help:"Runs to skip, back from the newest or on from since; with id, characters to skip"`
}

type activity struct {
	Runs        []runData `json:"runs"`
	Total       int       `json:"total"`
	DroppedRuns int       `json:"droppedRuns"`
}

const defaultRuns = 10

func getActivity(ctx context.Context, s *Session, target *kernel.Kernel, arguments activityArguments) (Result, error) {
	if arguments.ID != "" && arguments.Since != "" {
		return Result{}, fault.New(fault.InvalidInput, "Pass id for one run or since for several, not both.")
	}
	recoveryErr := target.RecoverHistory(ctx)
	runs := target.History.Runs()
	data := activity{Total: len(runs), DroppedRuns: target.History.Summary().DroppedRuns}
	text := &page{}
	ended := map[string]bool{}
	for _, run := range runs {
		ended[run.ID] = run.Status != capture.StatusRunning
	}

	if arguments.ID != "" {
		index, err := findRun(runs, arguments.ID)
		if err != nil {
			return Result{}, err
		}
		data.Runs = []runData{s.dataOf(runs[index])}
		s.writeWholeRun(text, runs[index], arguments.Offset)
		writeUnread(text, target)
		return Result{Text: text.String(), Data: data, Ended: ended}, nil
	}

	shown, err := s.writeTimeline(text, runs, arguments)
	if err != nil {
		return Result{}, err
	}
	for _, run := range shown {
		data.Runs = append(data.Runs, s.dataOf(run))
	}
	if slices.ContainsFunc(shown, func(run capture.Run) bool { return run.Recovered }) {
		text.line("Recovered runs are from the kernel's own history, from before kerneltap attached: their plots are missing, and some output may be.")
	}
	if recoveryErr != nil {
		start := "kerneltap attached (" + ago(target.Attached) + ")"
		if recorded := target.RecordedSince(); !recorded.IsZero() && recorded.Before(target.Attached) {
			start = "recording began (" + ago(recorded) + ")"
		}
		text.linef("Runs from before %s may be missing. %s", start, kernel.Classify(recoveryErr).Message)
	}
	if data.DroppedRuns > 0 {
		text.linef("%s dropped to bound memory.", termtext.Count(data.DroppedRuns, "older run"))
	}
	writeUnread(text, target)
	return Result{Text: text.String(), Data: data, Ended: ended}, nil
}

func writeUnread(text *page, target *kernel.Kernel) {
	if dropped := target.Status().Dropped; dropped > 0 {
		text.linef("%s from the kernel could not be read (over 64 MiB, malformed or wrongly signed), so output may be missing.", termtext.Count(dropped, "message"))
	}
	if limited := target.Status().RateLimited; limited > 0 {
		text.linef("The server's rate limit dropped messages %s, so some runs lack output or images. ZMQChannelsWebsocketConnection.limit_rate=False on the server lifts it.", termtext.Count(limited, "time"))
	}
}

// findRun also takes In[n], for the newest run with that count.
func findRun(runs []capture.Run, id string) (int, error) {
	for index, run := range slices.Backward(runs) {
		if run.ID == id || run.Count > 0 && id == fmt.Sprintf("In[%d]", run.Count) {
			return index, nil
		}
	}
	return 0, fault.New(fault.NotFound, "No kept run has the id %q. Leave it out to see the newest runs and their ids.", termtext.Line(id, 60))
}

// writeTimeline reads on from a run when there is a since, and else back from the newest.
func (s *Session) writeTimeline(text *page, runs []capture.Run, arguments activityArguments) ([]capture.Run, error) {
	forward := arguments.Since != ""
	if forward {
		index, err := findRun(runs, arguments.Since)
		if err != nil {
			return nil, err
		}
		runs = runs[index+1:]
	} else {
		slices.Reverse(runs)
	}
	total := len(runs)
	runs = runs[min(arguments.Offset, total):]
	limit := arguments.Limit
	if limit == 0 {
		limit = defaultRuns
	}

	var blocks []string
	room := pageChars
	for _, run := range runs[:min(limit, len(runs))] {
		block := s.briefRun(run)
		if room -= utf8.RuneCountInString(block) + 1; room < 0 {
			break
		}
		blocks = append(blocks, block)
	}
	shown, more := runs[:len(blocks)], len(runs)-len(blocks)

	if !forward {
		slices.Reverse(shown)
		slices.Reverse(blocks)
	}
	text.linef("%d of %d run(s), oldest first:", len(shown), total)
	if more > 0 && !forward {
		text.linef("(%d earlier: pass %s)", more, s.hint("offset", arguments.Offset+len(shown)))
	}
	for _, block := range blocks {
		text.line(block)
	}
	if more > 0 && forward {
		text.linef("... and %d more: pass %s.", more, s.hint("since", shown[len(shown)-1].ID))
	}
	return shown, nil
}

func (s *Session) writeWholeRun(text *page, run capture.Run, offset int) {
	body := []rune(s.runBody(run, func(_, section string) string { return section }))
	start := min(offset, len(body))
	end := min(start+pageChars, len(body))
	// End the page with a whole line, unless lines are very long.
	for i := end - 1; end < len(body) && i > start+pageChars/2; i-- {
		if body[i] == '\n' {
			end = i + 1
			break
		}
	}
	text.line(runHeading(run))
	text.line(strings.TrimSuffix(string(body[start:end]), "\n"))
	if offset > 0 && start == end {
		text.linef("Nothing from %s: this run has %d characters.", s.hint("offset", offset), len(body))
	}
	if end < len(body) {
		text.linef("... and %d more characters: pass %s.", len(body)-end, s.hint("offset", end))
	}
}
