package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestTheDebugLogSaysWhyAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	server := sb.StartServer(t, kerneltest.Current(t))
	info, err := kernelproto.ReadConnectionFile(server.StartSession("a.ipynb").ConnectionFile)
	must(t, err)
	writeFile(t, filepath.Join(sb.RuntimeDir, "kernel-broken.json"), `{"key": "`+info.Key)
	writeFile(t, filepath.Join(sb.RuntimeDir, "kernel-old.json"), `{"shell_port": 1, "control_port": 2, "iopub_port": 3}`)
	logOf := func(level string, status int, arguments ...string) string {
		c := &command{Cmd: sb.Command(kerneltest.Binary(t), arguments...), t: t}
		c.Env = append(c.Env, "KERNELTAP_LOG="+level)
		return c.start().exits(status).stderr.String()
	}
	log := logOf("debug", 0, "kernels") + logOf("debug", 0, "vars") + logOf("debug", 2, "connect", server.URL+"?token=wrong"+server.Token)
	requireParts(t, log, sb.RuntimeDir, "connection file not usable", "connection file is stale", "belongs to a running process",
		"server will be asked", "type=execute_request", "no server reached")
	if strings.Contains(log, info.Key) || strings.Contains(log, server.Token) {
		t.Errorf("a secret is in the log:\n%s", log)
	}
	requireParts(t, logOf("trace", 0, "kernels"), "its only value is debug")
}
