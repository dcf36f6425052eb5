package tools

import (
	"fmt"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/traceback"
)

const (
	briefSectionChars = 900
	tracebackLabel    = "traceback"
)

// runData is a run as programs get it.
type runData struct {
	ID            string     `json:"id"`
	Count         int        `json:"count,omitzero"`
	By            string     `json:"by"`
	Status        string     `json:"status"`
	Started       time.Time  `json:"startedAt,omitzero"`
	Seconds       float64    `json:"seconds,omitzero"`
	Code          string     `json:"code"`
	Output        string     `json:"output"`
	Result        string     `json:"result,omitempty"`
	Error         *errorData `json:"error,omitzero"`
	Images        []string   `json:"images"`
	BeforeRestart bool       `json:"beforeRestart,omitzero"`
	Recovered     bool       `json:"recovered,omitzero"`
	Partial       bool       `json:"partial,omitzero"`
	Background    bool       `json:"background,omitzero"`
}

type errorData struct {
	Name      string `json:"name"`
	Value     string `json:"value"`
	Traceback string `json:"traceback"`
}

func (r *Registry) dataOf(run capture.Run) runData {
	run = r.redactRun(run)
	data := runData{
		ID: run.ID, Count: run.Count, By: run.By, Status: run.Status, Started: run.Started, Seconds: run.Duration.Seconds(),
		Code: run.Code, Output: run.Output, Result: run.Result, Images: run.ImageIDs,
		BeforeRestart: run.BeforeRestart, Recovered: run.Recovered, Partial: run.Partial, Background: run.Background,
	}
	if run.Error != nil {
		data.Error = &errorData{run.Error.Name, run.Error.Value, run.Error.Traceback}
	}
	return data
}

func (s *Session) briefRun(run capture.Run) string {
	remedy := "pass " + s.hint("id", run.ID)
	body := s.runBody(run, func(label, section string) string {
		if label == tracebackLabel && len(section) > briefSectionChars {
			if frames := traceback.CellFrames(section); frames != "" {
				section = frames + "\n[... only the frames in cells: " + remedy + " ...]"
			}
		}
		return cutMiddle(section, briefSectionChars, remedy)
	})
	return strings.TrimSuffix(runHeading(run)+"\n"+cutMiddle(body, pageChars/2, remedy), "\n")
}

func runHeading(run capture.Run) string {
	name := run.ID
	if run.Count > 0 {
		name += fmt.Sprintf(" In[%d]", run.Count)
	}
	facts := []string{"by " + run.By, run.Status}
	switch {
	case run.Background:
		facts = []string{"output of a widget or thread"}
	case run.Status == capture.StatusRunning && !run.Started.IsZero() && !run.Partial:
		facts[1] += " for " + duration(time.Since(run.Started))
	case run.Duration > 0:
		facts[1] += " in " + duration(run.Duration)
	}
	if run.Recovered {
		facts = append(facts, "recovered")
	}
	if run.Partial {
		facts = append(facts, "start not seen")
	}
	if run.BeforeRestart {
		facts = append(facts, "before the restart")
	}
	return name + " " + strings.Join(facts, ", ")
}

// runBody indents each section under its label, so that no output can pass for another run.
func (r *Registry) runBody(run capture.Run, shorten func(label, section string) string) string {
	run = r.redactRun(run)
	var sections []string
	add := func(label, text string) {
		switch text = strings.TrimRight(text, "\n"); {
		case text == "":
		case strings.Contains(text, "\n") || len(text) > briefSectionChars:
			sections = append(sections, "  "+label+":\n"+indent(shorten(label, text), "    "))
		default:
			sections = append(sections, "  "+label+": "+text)
		}
	}
	add("code", run.Code)
	add("output", run.Output)
	add("result", run.Result)
	if run.Error != nil {
		add("error", termtext.Line(strings.TrimSuffix(run.Error.Name+": "+run.Error.Value, ": "), 300))
		add(tracebackLabel, run.Error.Traceback)
	}
	add("images", strings.Join(run.ImageIDs, ", "))
	return strings.Join(sections, "\n")
}
