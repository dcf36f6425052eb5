// Package labtest opens notebooks in a real JupyterLab with kerneltap's extension, and plays the user at the page.
package labtest

import (
	"crypto/rand"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
)

// ServerFlags are what a Page needs of a server that StartServer did not start, such as a Hub's.
var ServerFlags = []string{"--LabApp.expose_app_in_browser=True", "--JupyterNotebookApp.expose_app_in_browser=True"}

// Lab is a server with the extension, and a browser.
type Lab struct {
	*kerneltest.Server
	Browser *Browser
}

// Start installs the extension in the sandbox, and starts a server with extra flags and a browser.
func Start(t testing.TB, sb *kerneltest.Sandbox, env kerneltest.Env, args ...string) *Lab {
	t.Helper()
	browser := StartBrowser(t, sb)
	_, err := lab.Install(sb.DataDir)
	must(t, err)
	// Beside the data directory is the sandbox's configuration. The offer of Jupyter's news would cover part of the page.
	config := filepath.Join(filepath.Dir(sb.DataDir), "jupyter", "labconfig")
	must(t, os.MkdirAll(config, 0o700))
	must(t, os.WriteFile(filepath.Join(config, "page_config.json"), []byte(`{"disabledExtensions": {"@jupyterlab/apputils-extension:announcements": true}}`), 0o600))
	return &Lab{sb.StartServer(t, env, append(args, ServerFlags...)...), browser}
}

// Open opens a notebook, given relative to the workspace, in a new JupyterLab tab with a layout of its own.
func (l *Lab) Open(t testing.TB, notebook string) *Page {
	t.Helper()
	return l.OpenAt(t, "/lab/workspaces/"+rand.Text()+"/tree/"+notebook)
}

// OpenAt opens a path of the server, such as Notebook 7's "/notebooks/a.ipynb".
func (l *Lab) OpenAt(t testing.TB, path string) *Page {
	t.Helper()
	return l.Browser.Open(t, l.URL+(&url.URL{Path: path}).EscapedPath()+"?token="+l.Token)
}

// Cell is a cell to write, or one that a page shows.
type Cell struct {
	ID, Type, Source string // Type is "code" if it is written empty
	Output           string // the text of its outputs
	Count            int    // 0 if it has none
}

// WriteNotebook writes a notebook, given relative to the workspace, for the kernelspec python3. It returns the file.
func WriteNotebook(t testing.TB, sb *kerneltest.Sandbox, notebook string, cells ...Cell) string {
	t.Helper()
	type object = map[string]any
	written := []object{}
	for _, c := range cells {
		cell := object{"id": c.ID, "cell_type": c.Type, "source": c.Source, "metadata": object{}}
		if c.Type == "" || c.Type == "code" {
			cell["cell_type"], cell["execution_count"], cell["outputs"] = "code", nil, []object{}
		}
		if c.Count > 0 {
			cell["execution_count"] = c.Count
		}
		if c.Output != "" {
			cell["outputs"] = []object{{"output_type": "stream", "name": "stdout", "text": c.Output}}
		}
		written = append(written, cell)
	}
	spec := object{"name": "python3", "display_name": "Python 3", "language": "python"}
	data, err := json.Marshal(object{"cells": written, "nbformat": 4, "nbformat_minor": 5, "metadata": object{"kernelspec": spec}})
	must(t, err)
	file := filepath.Join(sb.Workspace, notebook)
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, data, 0o600))
	return file
}
