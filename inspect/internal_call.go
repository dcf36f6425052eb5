package inspect

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/probecall"
)

func init() {
	probecall.SetHints = func(inspector any, hints func() probecall.Hints) { inspector.(*Inspector).link.hints = hints }
	probecall.KnownKind = func(inspector any) string { return string(inspector.(*Inspector).link.knownKind()) }
	probecall.Ask = func(ctx context.Context, inspector any, operation string, request, answer any) error {
		encoded, err := json.Marshal(request, anyText)
		if err != nil {
			return err
		}
		result, err := inspector.(*Inspector).exchange(ctx, question{operation: operation, request: string(encoded)})
		if err != nil {
			return err
		}
		return json.Unmarshal(result, answer, anyText)
	}
}
