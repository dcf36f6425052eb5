package fork

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Outcome is what came of a call in a copy.
type Outcome struct {
	Run    capture.Run // with no ids: it is not part of the kernel's activity
	Images []capture.Image
	Report
	OmittedDisplays int
	Advice          string // on an error that the copy's limits may have caused
	Age             time.Duration
	MidCell         bool // a cell was running when the copy was made
	Attempts        int
	Where           string // the innermost calls of a copy that was ended
}

// Report is what a copy tells beside the code's outputs.
type Report struct {
	Frame *Frame         `json:"frame,omitzero"` // whose locals the code saw, or where it stopped
	Trace *execute.Trace `json:"trace,omitzero"`
	// Stack is set if the code stopped at the breakpoint.
	Stack          []inspect.Frame `json:"stack,omitzero"`
	ConditionError string          `json:"conditionError,omitempty"`
	// Passes counts how often the breakpoint's condition was false, if the code never stopped.
	Passes *int `json:"passes,omitzero"`
}

// Frame is an inspect.Frame without its contents.
type Frame struct {
	Number   int    `json:"frame"`
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// answer is from the keeper, in the kernel.
type answer struct {
	Running  bool    `json:"running"`
	Reply    string  `json:"reply"`
	Output   string  `json:"output"`
	Age      float64 `json:"age"`
	MidCell  bool    `json:"midCell"`
	Attempts int     `json:"attempts"`

	Ended    string `json:"ended"`
	Obstacle string `json:"obstacle"`
	LastEnd  string `json:"lastEnd"`
	Where    string `json:"where"`
}

// reply is from the copy.
type reply struct {
	Report
	Displays        []display      `json:"displays"`
	OmittedDisplays int            `json:"omittedDisplays"`
	Error           jsontext.Value `json:"error"`
	Cause           string         `json:"cause"`
	Refusal         *fault.Error   `json:"refusal"`
}

type display struct {
	Number int    `json:"number"`
	Type   string `json:"type"`
	Bundle string `json:"bundle"`
}

var anyText = jsontext.AllowInvalidUTF8(true)

func (a answer) outcome(code string, took time.Duration) (Outcome, error) {
	var replied reply
	err := a.failure()
	switch {
	case err != nil:
	case json.Unmarshal([]byte(a.Reply), &replied, anyText) != nil:
		replied, err = reply{}, fault.New(fault.Unsupported, "The copy's answer could not be read. The code may have written to a descriptor that is not its own.")
	case replied.Refusal != nil && replied.Refusal.Code == fault.NotFound:
		err = fault.New(fault.NotFound, "%s", replied.Refusal.Message)
	case replied.Refusal != nil:
		err = fault.New(fault.InvalidInput, "%s", replied.Refusal.Message)
	}
	outcome := Outcome{
		Report: replied.Report, OmittedDisplays: replied.OmittedDisplays, Advice: advice[replied.Cause],
		Age: time.Duration(a.Age * float64(time.Second)), MidCell: a.MidCell, Attempts: a.Attempts, Where: innermostCalls(a.Where),
	}
	outcome.Run, outcome.Images = fold(code, a.Output, replied)
	outcome.Run.Started, outcome.Run.Duration = time.Now().Add(-took), took
	return outcome, err
}

// displayMark stands in the printed text where the display of that number came.
var displayMark = regexp.MustCompile("\x1e([0-9]+)\x1f")

// fold gives the outputs to a History of their own, which reads and bounds them as it does a kernel's.
func fold(code, printed string, replied reply) (capture.Run, []capture.Image) {
	history, sent := capture.New(), 0
	publish := func(kind string, content any) {
		encoded, _ := json.Marshal(content, anyText) // plain data, or JSON that was decoded
		publishRaw(history, kind, encoded, &sent)
	}
	displays := replied.Displays
	displayThrough := func(number int) {
		for ; len(displays) > 0 && displays[0].Number <= number; displays = displays[1:] {
			kind := "display_data"
			if displays[0].Type == "execute_result" {
				kind = displays[0].Type
			}
			publishRaw(history, kind, []byte(`{"data":`+displays[0].Bundle+`}`), &sent)
		}
	}

	publish("execute_input", map[string]string{"code": code})
	marks := displayMark.FindAllStringSubmatch(printed, -1)
	for i, text := range displayMark.Split(printed, -1) {
		publish("stream", map[string]string{"name": "stdout", "text": text})
		if i < len(marks) {
			number, _ := strconv.Atoi(marks[i][1])
			displayThrough(number)
		}
	}
	if len(displays) > 0 { // their marks were in a part that was cut
		displayThrough(displays[len(displays)-1].Number)
	}
	if len(replied.Error) > 0 {
		publish("error", replied.Error)
	}
	publish("status", map[string]string{"execution_state": "idle"})

	var run capture.Run
	if runs := history.Runs(); len(runs) > 0 {
		run = runs[0]
	}
	run.ID, run.ImageIDs = "", nil
	images := history.Images()
	for i := range images {
		images[i].ID, images[i].RunID, images[i].Code = "", "", ""
	}
	return run, images
}

func publishRaw(history *capture.History, kind string, content []byte, sent *int) {
	*sent++
	history.Add(&kernelproto.Message{
		Header:  kernelproto.Header{Type: kind, ID: strconv.Itoa(*sent)},
		Parent:  kernelproto.Header{Type: "execute_request", ID: "copy", Username: kernelproto.Username},
		Content: content,
	})
}

// innermostCalls takes the ends of faulthandler's traceback, down to the agent's own code.
func innermostCalls(dump string) string {
	const mostAtEachEnd = 3
	var calls []string
	for line := range strings.Lines(dump) {
		if line = strings.TrimSpace(line); strings.Contains(line, ", line ") && !strings.Contains(line, "<kerneltap/") {
			calls = append(calls, line)
		} else if len(calls) > 0 {
			break
		}
	}
	if len(calls) > 2*mostAtEachEnd {
		calls = slices.Replace(calls, mostAtEachEnd, len(calls)-mostAtEachEnd, "...")
	}
	return strings.Join(calls, "\n")
}
