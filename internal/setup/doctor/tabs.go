package doctor

import (
	"cmp"
	"context"

	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
)

// The values of Kernel.Tab.
const (
	tabAnswers = "answers"
	tabSilent  = "silent"
	tabNone    = "none"
)

// checkTab makes no Problem of a silent tab: all but editing works without the extension.
func (k *Kernel) checkTab(ctx context.Context, tabs *lab.Tabs, kernel catalog.KernelInfo) {
	if !k.Target || kernel.Notebook == "" || kernel.Problem != nil {
		return
	}
	find, name := tabs.Local, kernel.Notebook
	if kernel.IsRemote() {
		find, name = tabs.Remote, kernel.ConnectionFile
	}
	presence, err := find(ctx, name)
	k.Tab, k.TabProblem = tabNone, presence.Problem
	switch {
	case err != nil:
		k.TabProblem = err.Error()
	case presence.Tab != nil:
		k.Tab = tabAnswers
	case presence.Browser:
		k.Tab = tabSilent
	}
}

func (k *Kernel) tabText() string {
	if k.Tab == tabAnswers {
		return "its tab answers, so cells are read, edited and run there"
	}
	return "no tab answers. " + cmp.Or(k.TabProblem, "No browser seems to have it open.")
}
