package inspect

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

//go:embed probe/*.py probe/ondemand/*.py
var probeFiles embed.FS

const (
	probeName = "kerneltap" // boot.NAME
	// workShare is the part of the remaining time that an operation gets. The rest is for
	// loading the probe and for the way back, both slow while a cell holds the GIL.
	workShare        = 0.7
	mostSpareSeconds = 2.5
)

// pythonProbe is the probe's source by module, and a hash under which kernels keep it.
var pythonProbe = sync.OnceValues(func() (sources map[string]string, version string) {
	hash := sha256.New()
	all := wholeProbe()
	for _, module := range slices.Sorted(maps.Keys(all)) {
		hash.Write(fmt.Appendf(nil, "%s\x00%s\x00", module, all[module]))
	}
	return readModules("probe"), hex.EncodeToString(hash.Sum(nil)[:8])
})

// wholeProbe adds the modules that only onDemand operations need.
func wholeProbe() map[string]string { return readModules("probe/ondemand", "probe") }

// onDemand has the keys of loader.ENTRY_MODULES.
var onDemand = []Operation{"copy", "modes", "curves", "results", "sample", "sizes"}

func readModules(folders ...string) map[string]string {
	sources := map[string]string{}
	for _, folder := range folders {
		files, _ := fs.Glob(probeFiles, folder+"/*.py") // neither call can fail on embedded files
		for _, file := range files {
			source, _ := probeFiles.ReadFile(file)
			sources[strings.TrimSuffix(path.Base(file), ".py")] = string(source)
		}
	}
	return sources
}

// pythonCall is what boot.serve takes.
type pythonCall struct {
	Operation Operation         `json:"operation"`
	Request   string            `json:"request,omitempty"`
	MIME      string            `json:"mime,omitempty"` // if set, the answer is the expression's value under this type
	Seconds   float64           `json:"seconds,omitzero"`
	Version   string            `json:"version,omitempty"`
	Sources   map[string]string `json:"sources,omitempty"`
}

type pythonAnswer struct {
	Result  jsontext.Value `json:"result"`
	Code    string         `json:"code"`
	Message string         `json:"message"`
}

// listingAnswer is a Listing whose variables may come as rows, as the Python probe sends them.
type listingAnswer struct {
	Listing
	Rows [][]string `json:"rows"` // name, type, preview, fingerprint and, for an import, module
}

func (a listingAnswer) listing() Listing {
	if a.Rows != nil {
		a.Variables = make([]Variable, len(a.Rows))
	}
	for i, row := range a.Rows {
		var cells [5]string
		copy(cells[:], row)
		a.Variables[i] = Variable{Name: cells[0], Type: cells[1], Preview: cells[2], Fingerprint: cells[3], Module: cells[4]}
	}
	return a.Listing
}

// pythonAsker sends the probe's source with its first call, and again if the kernel has dropped it.
type pythonAsker struct {
	send   func(context.Context, pythonCall) (*pythonAnswer, error)
	loaded atomic.Bool
}

func (p *pythonAsker) ask(ctx context.Context, q question) ([]byte, error) {
	sources, version := pythonProbe()
	call := pythonCall{Operation: q.operation, Request: q.request, Version: version}
	if !p.loaded.Load() {
		call.Sources = sources
	}
	answer, err := p.send(ctx, call)
	if err == nil && answer.Code == "UNLOADED" {
		if call.Sources = sources; slices.Contains(onDemand, q.operation) {
			call.Sources = wholeProbe()
		}
		answer, err = p.send(ctx, call)
	}
	if err != nil {
		return nil, err
	}
	p.loaded.Store(true)
	if answer.Code != "" {
		return nil, probeFailure(answer.Code, answer.Message)
	}
	return answer.Result, nil
}

// bootstrap enters or leaves by one request on control, and reports whether that worked.
// The request needs no follow-up: whenever the kernel gets to it, the last status is true.
func (l *link) bootstrap(operation Operation) (bool, error) {
	answer, err := l.enter(operation)
	return answer != nil && answer.Code == "", err
}

// enter runs live.main. The answer is nil if the reply has none.
func (l *link) enter(operation Operation) (*pythonAnswer, error) {
	call := pythonCall{Operation: operation}
	expression, err := pythonExpression("live", call)
	if err != nil {
		return nil, err
	}
	reply, err := l.request(kernelproto.Control, "execute_request", wire.ExecuteRequest{
		Code:       "# kerneltap\n" + expression, // IPython's prefilter skips cells of several lines
		Silent:     true,
		AllowStdin: true, // false would break the running cell's next input()
		Private:    call, // lets a hook that is already there answer without running Code
	})
	if err != nil {
		return nil, err
	}
	return answerIn(reply), nil
}

func (l *link) sendLive(ctx context.Context, call pythonCall) (*pythonAnswer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	call.Seconds = workSeconds(ctx)
	reply, err := l.request(kernelproto.Control, "debug_request", map[string]any{
		"type": "request", "seq": 0, "command": probeName, "arguments": struct{}{}, probeName: call,
	})
	if err != nil {
		return nil, err
	}
	if answer := answerIn(reply); answer != nil {
		return answer, nil
	}
	return nil, errProbeAbsent
}

func (l *link) evaluateBetweenCells(ctx context.Context, call pythonCall) (*kernelproto.Message, error) {
	return l.executeBetweenCells(ctx, func() (wire.ExecuteRequest, error) {
		call.Seconds = workSeconds(ctx)
		expression, err := pythonExpression("idle", call)
		return wire.ExecuteRequest{UserExpressions: map[string]string{probeName: expression}}, err
	})
}

func (l *link) sendIdle(ctx context.Context, call pythonCall) (*pythonAnswer, error) {
	reply, err := l.evaluateBetweenCells(ctx, call)
	if err != nil {
		return nil, err
	}
	if answer := answerIn(reply); answer != nil {
		return answer, nil
	}
	return nil, errNoAnswer
}

func workSeconds(ctx context.Context) float64 {
	deadline, _ := ctx.Deadline()
	left := time.Until(deadline).Seconds()
	return max(left*workShare, left-mostSpareSeconds)
}

// pythonExpression returns an expression that runs a module's main in a namespace of its own.
// It uses no name, since the user may have rebound any, and the program is in hexadecimal,
// where their input transformers find nothing to change.
func pythonExpression(module string, call pythonCall) (string, error) {
	sources, _ := pythonProbe()
	encoded, err := json.Marshal(call)
	if err != nil {
		return "", fmt.Errorf("encode the call: %w", err)
	}
	// Go's ASCII quoting of valid UTF-8 is also a Python literal.
	program := fmt.Sprintf("%s\nenter(%+q, %+q, %+q)\n", sources["boot"], module, sources[module], encoded)
	return fmt.Sprintf("(_ for _ in ()).gi_frame.f_builtins['exec'](b''.fromhex('%x'), {})", program), nil
}

// answerIn returns the probe's answer in a reply, or nil.
func answerIn(reply *kernelproto.Message) *pythonAnswer {
	var content struct {
		Payload []struct {
			Source string `json:"source"`
			Answer string `json:"answer"`
		} `json:"payload"`
	}
	if reply.Decode(&content) != nil {
		return nil
	}
	for _, payload := range content.Payload {
		var answer pythonAnswer
		if payload.Source == probeName && json.Unmarshal([]byte(payload.Answer), &answer, anyText) == nil {
			return &answer
		}
	}
	return nil
}
