package mount

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// Check connects to a mount once, keeps its tools as the last known, and returns their served names.
// Each note follows "The mount NAME". Neither they nor the error hold a secret.
func Check(ctx context.Context, named settings.Mount, timeout time.Duration) (tools, notes []string, err error) {
	d := define(named)
	c, found, err := d.open(ctx, timeout)
	if err != nil {
		return nil, nil, err
	}
	defer c.close()
	for _, t := range found.tools {
		tools = append(tools, d.servedName(t.Name))
	}
	if err := d.remember(found.tools); err != nil {
		found.leftOut = append(found.leftOut, notKept+err.Error())
	}
	return tools, found.leftOut, nil
}
