package live

import (
	"fmt"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/traceback"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

const (
	briefSectionChars = 900
	tracebackLabel    = "traceback"
)

// Run is one execution of code, as tools return it.
type Run struct {
	ID            string    `json:"id"`
	Count         int       `json:"count,omitzero"`
	By            string    `json:"by"`
	Status        string    `json:"status"`
	Started       time.Time `json:"startedAt,omitzero"`
	Seconds       float64   `json:"seconds,omitzero"`
	Code          string    `json:"code"`
	Output        string    `json:"output"`
	Result        string    `json:"result,omitempty"`
	Error         *RunError `json:"error,omitzero"`
	Images        []string  `json:"images"`
	BeforeRestart bool      `json:"beforeRestart,omitzero"`
	Recovered     bool      `json:"recovered,omitzero"`
	Partial       bool      `json:"partial,omitzero"`
	Background    bool      `json:"background,omitzero"`
	Incomplete    bool      `json:"incomplete,omitzero"`
}

// RunError is the exception that ended a Run.
type RunError struct {
	Name      string `json:"name"`
	Value     string `json:"value"`
	Traceback string `json:"traceback"`
}

// RunOf takes a redacted run.
func RunOf(run capture.Run) Run {
	data := Run{
		ID: run.ID, Count: run.Count, By: run.By, Status: run.Status, Started: run.Started, Seconds: run.Duration.Seconds(),
		Code: run.Code, Output: run.Output, Result: run.Result, Images: run.ImageIDs,
		BeforeRestart: run.BeforeRestart, Recovered: run.Recovered, Partial: run.Partial, Background: run.Background, Incomplete: run.Incomplete,
	}
	if run.Error != nil {
		data.Error = &RunError{run.Error.Name, run.Error.Value, run.Error.Traceback}
	}
	return data
}

func (r Run) brief(to tool.Audience) string {
	remedy := "pass " + to.Hint("id", r.ID)
	body := r.body(func(label, section string) string {
		if label == tracebackLabel {
			section = traceback.Shorten(section, briefSectionChars, remedy)
		}
		return page.CutMiddle(section, briefSectionChars, remedy)
	})
	return strings.TrimSuffix(r.heading()+"\n"+page.CutMiddle(body, page.Chars/2, remedy), "\n")
}

func (r Run) heading() string {
	name := r.ID
	if r.Count > 0 {
		name += fmt.Sprintf(" In[%d]", r.Count)
	}
	facts := []string{"by " + r.By, r.Status}
	switch {
	case r.Background:
		facts = []string{"output of a widget or thread"}
	case r.Status == capture.StatusUnknown:
		facts[1] = "outcome unknown"
	case r.Status == capture.StatusRunning && !r.Started.IsZero() && !r.Partial:
		facts[1] += " for " + termtext.Duration(time.Since(r.Started))
	case r.Seconds > 0:
		facts[1] += " in " + termtext.Duration(time.Duration(r.Seconds*float64(time.Second)))
	}
	if r.Recovered {
		facts = append(facts, "recovered")
	}
	if r.Partial {
		facts = append(facts, "start not seen")
	}
	if r.Incomplete {
		facts = append(facts, "some output may be missing")
	}
	if r.BeforeRestart {
		facts = append(facts, "before the restart")
	}
	return name + " " + strings.Join(facts, ", ")
}

// body indents each section under its label, so that no output can pass for another run.
func (r Run) body(shorten func(label, section string) string) string {
	var sections []string
	add := func(label, text string) {
		switch text = strings.TrimRight(text, "\n"); {
		case text == "":
		case strings.Contains(text, "\n") || len(text) > briefSectionChars:
			sections = append(sections, "  "+label+":\n"+page.Indent(shorten(label, text), "    "))
		default:
			sections = append(sections, "  "+label+": "+text)
		}
	}
	add("code", r.Code)
	add("output", r.Output)
	add("result", r.Result)
	if r.Error != nil {
		add("error", termtext.Line(strings.TrimSuffix(r.Error.Name+": "+r.Error.Value, ": "), 300))
		add(tracebackLabel, r.Error.Traceback)
	}
	add("images", strings.Join(r.Images, ", "))
	return strings.Join(sections, "\n")
}

// Report gives a run's heading and what it showed, in about this many characters. It leaves out the code, which the caller knows.
func (r Run) Report(to tool.Audience, chars int) string {
	r.Code = ""
	remedy := to.Pick("pass id="+r.ID+" to get_activity", "pass --json")
	if r.Error != nil && to == tool.Agent {
		r.Error = &RunError{r.Error.Name, r.Error.Value, traceback.Shorten(r.Error.Traceback, briefSectionChars, remedy)}
	}
	return strings.TrimSpace(r.heading() + "\n" + r.boundedBody(chars, remedy))
}

func (r Run) boundedBody(chars int, remedy string) string {
	body := r.body(func(_, section string) string { return page.CutMiddle(section, max(chars/2, shortestCut), remedy) })
	return page.CutMiddle(body, max(chars, shortestCut), remedy)
}

// shortestCut leaves room for the note on a cut.
const shortestCut = 150

// Sequel says what to do about a run that has not come to a known end, or is "".
func (r Run) Sequel(to tool.Audience) string {
	switch {
	case r.Status == capture.StatusLost:
		return "The connection to the kernel was lost, and the code may still be running. Check the activity before sending it again."
	case r.ID == "":
		return "The kernel's messages about this run were lost, so its output is missing."
	case r.Status == capture.StatusRunning:
		return "It is still running. " + to.Pick(
			"get_activity with id="+r.ID+" has the rest, and interrupt_kernel stops it.",
			"`kerneltap activity` shows the rest, and `kerneltap interrupt` stops it.")
	}
	return ""
}
