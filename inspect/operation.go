package inspect

import (
	"context"

	"github.com/go-json-experiment/json"
)

// Operation names something that the probe does.
type Operation string

// Operations that have no method of their own.
const (
	OpContact Operation = "contact" // only identifies the kernel and enters it
	OpDraw    Operation = "draw"    // renders a variable as an image
	OpLedger  Operation = "ledger"  // lists every cell that has run, and the type of each variable
)

const (
	opVariables   Operation = "variables"
	opValue       Operation = "value"
	opStack       Operation = "stack"
	opEnvironment Operation = "environment"
	opHistory     Operation = "history"
	opEnter       Operation = "enter"
	opNotebook    Operation = "notebook" // the file that VS Code named; needs no probe in the kernel
	opLeave       Operation = "leave"    // takes the probe out of the kernel
)

// Call sends request to the probe as JSON, and decodes the reply into answer. Unlike the other
// methods it never returns an earlier answer.
//
// The probe's requests and answers are not part of the stable API: their fields may change in any release.
func (in *Inspector) Call(ctx context.Context, op Operation, request, answer any) error {
	encoded, err := json.Marshal(request, anyText)
	if err != nil {
		return err
	}
	result, err := in.exchange(ctx, question{operation: op, request: string(encoded)})
	if err != nil {
		return err
	}
	return json.Unmarshal(result, answer, anyText)
}
