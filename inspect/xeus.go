package inspect

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-json-experiment/json"
)

const answerMIME = "text/vnd.kerneltap"

// xeusAsker asks xeus-python through the Python probe. In its raw mode that kernel has no IPython
// for the probe to stand on, and is treated as any other kernel.
type xeusAsker struct {
	probe pythonAsker
	plain plainAsker
	raw   atomic.Bool
}

var errRawMode = errors.New("xeus-python runs without IPython")

func newXeusAsker(l *link) asker {
	return &xeusAsker{probe: pythonAsker{send: l.sendToXeus}, plain: plainAsker{link: l, name: "xeus-python in raw mode"}}
}

func (x *xeusAsker) ask(ctx context.Context, q question) ([]byte, error) {
	if !x.raw.Load() {
		answer, err := x.probe.ask(ctx, q)
		if !errors.Is(err, errRawMode) {
			return answer, err
		}
		x.raw.Store(true)
	}
	return x.plain.ask(ctx, q)
}

func (l *link) sendToXeus(ctx context.Context, call pythonCall) (*pythonAnswer, error) {
	call.MIME = answerMIME
	reply, err := l.evaluateBetweenCells(ctx, call)
	if err != nil {
		return nil, err
	}
	var content struct {
		Expressions map[string]struct {
			Data map[string]any `json:"data"`
		} `json:"user_expressions"`
	}
	if reply.Decode(&content) != nil {
		return nil, errNoAnswer
	}
	value, evaluated := content.Expressions[probeName]
	if !evaluated {
		return nil, errors.Join(errRawMode, ErrUnsupported)
	}
	var answer pythonAnswer
	text, _ := value.Data[answerMIME].(string)
	if json.Unmarshal([]byte(text), &answer, anyText) != nil {
		return nil, errNoAnswer
	}
	return &answer, nil
}
