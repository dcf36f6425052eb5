// Package audit analyses the notebooks in files and folders, side by side.
package audit

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const (
	// Each worker reads into one buffer, which spares the system from clearing new pages. Together
	// they have this size. Pages that no file reaches cost nothing, yet they count as live heap,
	// so the collector runs less often.
	bufferBytes = 32 << 20
	// Files too large for a buffer are open only up to this sum, whatever the number of cores.
	largeFileBudget = 64 << 20
	maxWorkers      = 8
)

// Run audits the notebooks, and returns the results in the same order. It calls done after each.
func Run(ctx context.Context, opener *nbfile.Opener, notebooks []string, details report.Details, done func()) ([]report.Audited, error) {
	results := make([]report.Audited, len(notebooks))
	budget := semaphore.NewWeighted(largeFileBudget)
	var next atomic.Int64
	var workers sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), maxWorkers, len(notebooks))
	for range count {
		workers.Go(func() {
			buffer := make([]byte, 0, bufferBytes/count)
			for i := int(next.Add(1)) - 1; i < len(notebooks); i = int(next.Add(1)) - 1 {
				weight := largeFileWeight(notebooks[i], cap(buffer))
				if budget.Acquire(ctx, weight) != nil {
					return
				}
				results[i] = auditFile(opener, notebooks[i], details, buffer)
				if weight > 0 {
					runtime.GC() // so that the next large file takes this one's place
				}
				budget.Release(weight)
				done()
			}
		})
	}
	workers.Wait()
	return results, ctx.Err()
}

func largeFileWeight(path string, room int) int64 {
	info, err := os.Stat(path)
	if err != nil || info.Size() < int64(room) {
		return 0
	}
	return min(info.Size(), largeFileBudget)
}

func auditFile(opener *nbfile.Opener, path string, details report.Details, buffer []byte) report.Audited {
	file, err := opener.Open(path, buffer)
	if err != nil {
		return report.Audited{Path: filepath.ToSlash(path), Err: fault.Of(err, fault.NotNotebook)}
	}
	return details.Audited(filepath.ToSlash(path), file.Notebook, file.Analyze())
}
