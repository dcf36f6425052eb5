package doctor

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/image/charts"
)

// checkRenderers finds no problem: without a renderer a chart is still summarised.
func (r *Report) checkRenderers(ctx context.Context) {
	var pids []int
	for _, kernel := range r.Kernels {
		if kernel.Target {
			pids = append(pids, kernel.pid)
		}
	}
	r.Renderers = charts.Survey(ctx, pids)
}
