package kernel

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/inspect"
)

// Curves is a variable's numbers, ready to draw. It has no lines if the variable is a figure.
type Curves struct {
	Lines  []Curve `json:"lines"`
	XLabel string  `json:"xLabel"`
	// Ticks label some positions, if the index is not of rising numbers.
	Ticks []struct {
		X     float64 `json:"x"`
		Label string  `json:"label"`
	} `json:"ticks"`
	Notes []string `json:"notes"`
}

// Curve is one sequence, thinned so that its spikes remain.
type Curve struct {
	Label   string     `json:"label"`
	X       []float64  `json:"x"`
	Y       []*float64 `json:"y"` // nil is a gap
	Length  int        `json:"length"`
	Read    int        `json:"read"`    // fewer than Length if it was sampled
	Missing int        `json:"missing"` // of those read: null, NaN or infinite
	First   Mark       `json:"first"`   // of the finite ones
	Last    Mark       `json:"last"`
	Min     Mark       `json:"min"`
	Max     Mark       `json:"max"`
}

// Mark is a number, rounded to seven digits, and its position.
type Mark struct {
	At    int    `json:"at"`
	Value string `json:"value"`
}

// Sizes is memory by name: one page, largest first.
type Sizes struct {
	Sizes          []Size   `json:"sizes"`
	Total          int      `json:"total"`
	Bytes          int64    `json:"bytes"`     // of all names
	RestBytes      int64    `json:"restBytes"` // of those after this page
	MemoryBytes    int64    `json:"memoryBytes"`
	Unweighed      []string `json:"unweighed"` // the first of those that there was no time for
	UnweighedTotal int      `json:"unweighedTotal"`
}

// Size is the memory that one name keeps alive.
type Size struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// HeldBy is "call", "Out" or "traceback", for what no variable reaches.
	HeldBy   string `json:"heldBy,omitempty"`
	Bytes    int64  `json:"bytes"`
	Estimate bool   `json:"estimate,omitzero"`
	Partial  bool   `json:"partial,omitzero"` // some of it could not be measured
	// SharedBytes are counted under other names, and not in Bytes.
	SharedBytes int64    `json:"sharedBytes,omitzero"`
	SharedWith  []string `json:"sharedWith,omitempty"`
	// PinnedBytes are those of Bytes that views keep alive, which use only ViewBytes.
	PinnedBytes int64            `json:"pinnedBytes,omitzero"`
	ViewBytes   int64            `json:"viewBytes,omitzero"`
	Elsewhere   map[string]int64 `json:"elsewhere,omitempty"` // by device, or under "file" if mapped
	Graph       bool             `json:"graph,omitzero"`      // it keeps an autograd graph, which is not counted
}

// Profile is where the running cell spent its time while it was watched.
type Profile struct {
	Samples      int           `json:"samples"`
	Seconds      float64       `json:"seconds"`
	Lines        []ProfileLine `json:"lines"`
	OmittedLines int           `json:"omittedLines,omitzero"`
	Ended        bool          `json:"ended,omitzero"` // the cell ended before the time did
}

// ProfileLine is one line of the user's code.
type ProfileLine struct {
	Function   string  `json:"function"`
	File       string  `json:"file"`
	Line       int     `json:"line"`
	Source     string  `json:"source"`
	Seconds    float64 `json:"seconds"`
	OwnSeconds float64 `json:"ownSeconds"`       // without the user's functions that it calls
	Callee     string  `json:"callee,omitempty"` // the library function that took most of those
}

func ask[T any](ctx context.Context, k *Kernel, op inspect.Operation, request any) (T, inspect.Answer, error) {
	var raw jsontext.Value
	var result T
	var answer inspect.Answer
	err := k.requests().Call(ctx, op, request, &raw)
	if err == nil {
		err = errors.Join(json.Unmarshal(raw, &result, anyText), json.Unmarshal(raw, &answer, anyText))
	}
	return result, answer, k.answered(answer, err)
}

var anyText = jsontext.AllowInvalidUTF8(true)

// Curves reads the numbers of a variable, or of a running function's local.
func (k *Kernel) Curves(ctx context.Context, name string) (Curves, inspect.Answer, error) {
	return ask[Curves](ctx, k, "curves", map[string]string{"name": name})
}

// Sizes measures the memory that each name keeps alive.
func (k *Kernel) Sizes(ctx context.Context, request inspect.ListRequest) (Sizes, inspect.Answer, error) {
	return ask[Sizes](ctx, k, "sizes", request)
}

// Sample watches the running cell's stack for some time, which ctx must allow.
func (k *Kernel) Sample(ctx context.Context, seconds float64) (Profile, inspect.Answer, error) {
	return ask[Profile](ctx, k, "sample", map[string]float64{"seconds": seconds})
}

// InOut returns, by fingerprint, the n of an Out[n] that has the value which a variable was listed with.
func (k *Kernel) InOut(ctx context.Context, listed []inspect.Variable) (map[string]int, error) {
	request := map[string][]string{}
	for _, v := range listed {
		request["fingerprints"], request["types"] = append(request["fingerprints"], v.Fingerprint), append(request["types"], v.Type)
	}
	found, _, err := ask[struct {
		Counts map[string]int `json:"counts"`
	}](ctx, k, "results", request)
	return found.Counts, err
}
