package main

import (
	"os"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
)

const jupyterLab = "jupyterlab"

func (a *app) setupJupyterLab(printOnly bool) error {
	dataDir := discovery.DataDir()
	if dataDir == "" {
		return fault.New(fault.InvalidInput, "Jupyter's data directory is unknown; set JUPYTER_DATA_DIR")
	}
	dir := lab.Dir(dataDir)
	action, text := actionPrinted, "Nothing was changed; the extension belongs in "+dir
	if !printOnly {
		_, missing := os.Stat(dir)
		switch changed, err := lab.Install(dataDir); {
		case err != nil:
			return fault.New(fault.StoreError, "The extension cannot be written: %v. Fix access there, or set JUPYTER_DATA_DIR.", err)
		case missing != nil:
			action, text = hosts.Added, "Installed the extension in "
		case changed:
			action, text = hosts.Updated, "Updated the extension in "
		default:
			action, text = hosts.Unchanged, "The extension is already in "
		}
		text += dir + "\nSave your notebooks and reload their pages. The server needs no restart."
	}
	if a.json {
		return a.printJSON(map[string]any{"ok": true, "host": jupyterLab, "file": dir, "action": action, "entry": ""})
	}
	return a.println(termtext.Clean(text))
}
