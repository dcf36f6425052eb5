//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestDoctorOnRemoteKernelsAndRenderers(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	env, theirs, ours := kerneltest.Current(t), kerneltest.NewSandbox(t), kerneltest.NewSandbox(t)
	server := theirs.StartServer(t, env)
	kernel := server.StartSession("far.ipynb")
	doctor := func(sb *kerneltest.Sandbox) string {
		cmd := sb.Command(kerneltest.Binary(t), "doctor")
		cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
		out, _ := cmd.Output()
		if strings.Contains(string(out), server.Token) {
			t.Error("the token was printed")
		}
		return string(out)
	}
	// Only a local kernel's environment can draw.
	requireParts(t, doctor(theirs), "Vega-Lite and Altair: "+filepath.Dir(env.Python))
	runCommand(t, ours, 0, "connect", server.URL+"/lab/tree/far.ipynb?token="+server.Token)
	requireParts(t, doctor(ours), "far.ipynb: a target: you connected it, at "+server.URL, "not recorded; probe live",
		"Altair: none, so only a summary; `pip install vl-convert-python`", "No problems found.")

	files, _ := filepath.Glob(filepath.Join(ours.StateDir, "*", "*.remote"))
	if len(files) != 1 {
		t.Fatalf("stored %q", files)
	}
	stored, err := os.ReadFile(files[0])
	must(t, err)
	writeFile(t, files[0], strings.ReplaceAll(string(stored), server.Token, "an-expired-one"))
	requireParts(t, doctor(ours), "cannot be reached", "refuses the token", "--token-file", "`kerneltap disconnect "+kernel.ID+"`")
	runCommand(t, ours, 0, "disconnect", kernel.ID)
	requireParts(t, doctor(ours), "none is running", "No problems found.")
	requireUntouched(t, kernel.Kernel)
}
