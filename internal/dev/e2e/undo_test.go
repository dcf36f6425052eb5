package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/coder/websocket"

	"github.com/kerneltap/kerneltap/internal/audit/nbedit"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
)

// editedTwice returns the path of a.ipynb, and what it first held.
func editedTwice(t *testing.T, sb *kerneltest.Sandbox) (path, original string) {
	t.Setenv("KERNELTAP_STATE_DIR", sb.StateDir)
	path = filepath.Join(sb.Workspace, "a.ipynb")
	first, second, third := edit.New("python3", "1", "python"), edit.New("python3", "2", "python"), edit.New("python3", "3", "python")
	writeFile(t, path, string(first))
	if err := errors.Join(nbedit.Replace(path, first, second), nbedit.Replace(path, second, third)); err != nil {
		t.Fatal(err)
	}
	return path, string(first)
}

func TestUndo(t *testing.T) {
	sb := kerneltest.NewSandbox(t)
	path, original := editedTwice(t, sb)
	requireParts(t, runCommand(t, sb, 0, "undo", "a.ipynb").stdout.String(), "1 edit left")
	requireParts(t, runCommand(t, sb, 0, "undo", "a.ipynb", "--json").stdout.String(), `"ok":true`, `"remaining":0`)
	if data, err := os.ReadFile(path); err != nil || string(data) != original {
		t.Errorf("the file holds %s: %v", data, err)
	}
	requireParts(t, runCommand(t, sb, 2, "undo", "a.ipynb", "--json").stdout.String(), `"code":"NOT_FOUND"`)
	requireParts(t, runCommand(t, sb, 2, "undo", ".").stderr.String(), "NOT_A_FILE")
}

func TestUndoLeavesANotebookThatABrowserHas(t *testing.T) {
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	editedTwice(t, sb)
	server := sb.StartServer(t, kerneltest.Current(t))
	session := server.StartSession("a.ipynb")
	runCommand(t, sb, 0, "undo", "a.ipynb")

	browser, _, err := websocket.Dial(t.Context(), server.URL+"/api/kernels/"+session.ID+"/channels?token="+server.Token, nil) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		t.Fatal(err)
	}
	defer browser.CloseNow() //nolint:errcheck // The test is over.
	kerneltest.Eventually(t, "the server to count the browser", func() bool {
		var kernel struct{ Connections int }
		server.API("GET", "/api/kernels/"+session.ID, nil, &kernel)
		return kernel.Connections > 0
	})
	requireParts(t, runCommand(t, sb, 2, "undo", "a.ipynb").stderr.String(), "CONFLICT", "open in a browser")
}
