package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestJupyterLabPageIsUndisturbed(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	browser := kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
	sb := kerneltest.NewSandbox(t)
	server := sb.StartServer(t, kerneltest.Current(t))

	script := sdkScript(t, sb, "lab_page.py", browser, server.URL, server.Token)
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
