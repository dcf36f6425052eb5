package inspect

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

//go:embed rprobe/*.R
var rProbeFiles embed.FS

// rHeartbeatTimeout is how long an R that shows no cell may miss its heartbeat before it counts as busy.
const rHeartbeatTimeout = 1500 * time.Millisecond

// rProbe is the few lines that are a request's code, and the rest of the probe as one text.
var rProbe = sync.OnceValues(func() (entry, source string) {
	files, _ := fs.Glob(rProbeFiles, "rprobe/*.R") // neither call can fail on embedded files
	for _, file := range files {
		text, _ := rProbeFiles.ReadFile(file)
		if file == "rprobe/entry.R" {
			entry = string(text)
		} else {
			source += string(text)
		}
	}
	// R's parser refuses the line ends of a checkout on Windows.
	return strings.ReplaceAll(entry, "\r", ""), strings.ReplaceAll(source, "\r", "")
})

// rCall travels beside the request's code, which IRkernel broadcasts to every client.
// The source comes with each call, so that nothing has to stay in the kernel.
type rCall struct {
	Operation Operation      `json:"operation"`
	Request   jsontext.Value `json:"request"`
	Seconds   float64        `json:"seconds"`
	Source    string         `json:"source"`
}

var (
	errRStack = &failure{kind: ErrUnsupported, message: "R answers nothing while a cell runs, and keeps no " +
		"frames after an error, so there is no stack to show. An error's traceback is in the kernel's activity."}
	errRHistory     = &failure{kind: ErrUnsupported, message: "IRkernel keeps no record of the cells that it has run."}
	errRNul         = &failure{kind: ErrInvalid, message: "No text in R can hold a NUL character. Leave it out."}
	errRInterrupted = &failure{kind: ErrBusy, unasked: true, message: "The kernel was interrupted " +
		"as it answered. Try again."}
	errRNoAnswer = &failure{kind: ErrUnsupported, message: "The probe could not run in this kernel. " +
		"Check that it has R 4 and IRkernel 1.3, or later ones, and that `::` is not redefined."}
)

// rAsker asks IRkernel, between cells.
type rAsker struct {
	link *link
	turn chan struct{} // R does one thing at a time, and a request's time starts when it is sent
}

func newRAsker(l *link) asker { return &rAsker{link: l, turn: make(chan struct{}, 1)} }

func (r *rAsker) ask(ctx context.Context, q question) ([]byte, error) {
	switch q.operation {
	case opVariables, opValue, opEnvironment, OpDraw:
	case opLeave:
		return nil, nil
	case opStack:
		return nil, errRStack
	case opHistory, OpLedger:
		return nil, errRHistory
	default:
		return nil, &failure{kind: ErrUnsupported, message: "This needs a Python kernel, and the kernel runs R."}
	}
	if strings.Contains(strings.ReplaceAll(q.request, `\\`, ""), `\u0000`) {
		return nil, errRNul // IRkernel would cut the text short there
	}
	if err := acquire(ctx, r.turn); err != nil {
		return nil, err
	}
	defer release(r.turn)
	if err := r.waitHeartbeat(ctx); err != nil {
		return nil, err
	}
	entry, source := rProbe()
	reply, err := r.link.executeBetweenCells(ctx, func() (wire.ExecuteRequest, error) {
		return wire.ExecuteRequest{Code: entry, Private: rCall{
			Operation: q.operation, Request: jsontext.Value(q.request), Seconds: workSeconds(ctx), Source: source,
		}}, nil
	})
	if err != nil {
		return nil, err
	}
	switch answer := answerIn(reply); {
	case answer == nil && wasInterrupted(reply):
		return nil, errRInterrupted
	case answer == nil:
		return nil, errRNoAnswer
	case answer.Code != "":
		return nil, probeFailure(answer.Code, answer.Message)
	default:
		return answer.Result, nil
	}
}

func wasInterrupted(reply *kernelproto.Message) bool {
	var content struct {
		Status string `json:"status"`
	}
	return reply.Decode(&content) == nil && content.Status == "abort"
}

// waitHeartbeat returns once R has answered its heartbeat, which it does only between requests. IOPub
// alone shows neither a cell that began before we attached, nor that another waits its turn.
func (r *rAsker) waitHeartbeat(ctx context.Context) error {
	for {
		if err := r.link.waitIdle(ctx); err != nil {
			return err
		}
		beating, cancel := context.WithTimeout(ctx, rHeartbeatTimeout)
		go func() {
			defer cancel()
			_ = r.link.client.Wait(beating, func(s kernelproto.Status) bool { return !notBusy(s) })
		}()
		err := r.link.client.Heartbeat(beating)
		ended := beating.Err()
		cancel()
		switch {
		case err == nil || ended == nil:
			return err
		case errors.Is(ended, context.DeadlineExceeded):
			return errMidCell
		}
	}
}
