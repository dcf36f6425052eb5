//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func curveReadJSON(t *testing.T, path string) (fields args) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(data, &fields))
	return fields
}

// curveSecretOf fails unless the kernel is encrypted.
func curveSecretOf(t *testing.T, kernel *kerneltest.Kernel) string {
	t.Helper()
	secret, _ := curveReadJSON(t, kernel.ConnectionFile)["curve_secretkey"].(string)
	if secret == "" {
		t.Fatal("the server gave the kernel no CURVE keys")
	}
	return secret
}

// curveLayOut installs the package for a server's kernels, and has its kernelspec run env's Python.
func curveLayOut(t *testing.T, sb *kerneltest.Sandbox, env kerneltest.Env) (site string) {
	t.Helper()
	variables, _ := pkgLayOut(t, sb)
	path := filepath.Join(sb.DataDir, "kernels", "kerneltap", "kernel.json")
	spec := curveReadJSON(t, path)
	spec["env"], spec["argv"].([]any)[0] = variables, env.Python
	data, err := json.Marshal(spec)
	must(t, err)
	writeFile(t, path, string(data))
	return variables["PYTHONPATH"]
}

func TestEncryptingServer(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	env, sb := kerneltest.Current(t), kerneltest.NewSandbox(t)
	site := curveLayOut(t, sb, env)
	pkgInstallKernel(t, sb, env, kerneltest.Binary(t))
	server := sb.StartServer(t, env, "--MappingKernelManager.transport_encryption=auto")

	kernel := server.StartSession("secret.ipynb").Kernel
	secret := curveSecretOf(t, kernel)
	kernel.MustRun("import sys; sys.path.append(" + strconv.Quote(site) + ")")
	loaded := kernel.MustRun("%load_ext kerneltap")
	requireParts(t, loaded.Stdout, "connected", "Recording")
	kernel.MustRun(pkgQuickImage)
	kernel.Restart()
	kernel.MustRun(pkgQuickImage)

	// This agent starts after the images, which only the recorder heard.
	a := startAgent(t, sb)
	a.until("Captured 2 image(s)", "get_images", args{})
	cell := kernel.Hold("stage = 'held'", "")
	a.call("list_variables", nil).has("stage: str = 'held'")
	cell.Release()
	cell.Wait()

	doctor := runCommand(t, sb, 0, "doctor").stdout.String()
	requireParts(t, doctor, "encrypted; recorded; probe live")
	shown := loaded.Stdout + doctor + runCommand(t, sb, 0, "doctor", "--json").stdout.String() + runCommand(t, sb, 0, "kernels", "--json").stdout.String()
	must(t, filepath.WalkDir(sb.StateDir, func(path string, _ fs.DirEntry, err error) error {
		stored, _ := os.ReadFile(path)
		shown += string(stored)
		return err
	}))
	if escaped, _ := json.Marshal(secret); strings.Contains(shown, secret) || strings.Contains(shown, string(escaped)) {
		t.Error("the secret key was printed or stored")
	}
	a.run(kernel, "%connect_info")
	a.call("get_activity", nil).has(`"curve_secretkey": "[REDACTED]"`).lacks(secret)
	a.stop()
	kernel.Shutdown()

	for _, spec := range []string{"kerneltap", "python3-kerneltap"} {
		curveRecordsFirstCell(t, sb, server, spec).Shutdown()
	}
}

func curveRecordsFirstCell(t *testing.T, sb *kerneltest.Sandbox, server *kerneltest.Server, spec string) *kerneltest.Kernel {
	t.Helper()
	kernel := server.StartSessionOf(spec, spec+".ipynb").Kernel
	curveSecretOf(t, kernel)
	kernel.MustRun("print('first of', '" + spec + "')")
	a := startAgent(t, sb)
	defer a.stop()
	a.until("output: first of "+spec, "get_activity", args{"kernel": kernel.ID})
	return kernel
}

func TestOurKernelspecEncryptsAnOlderIPykernel(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	curveLayOut(t, sb, kerneltest.Legacy(t))
	server := sb.StartServer(t, kerneltest.Current(t), "--MappingKernelManager.transport_encryption=required")
	kernel := curveRecordsFirstCell(t, sb, server, "kerneltap")
	kernel.MustRun("import ipykernel; assert ipykernel.version_info[0] == 6")

	prompt := kernel.Start("print(input())")
	prompt.WaitInputRequest()
	prompt.Input("typed")
	requireParts(t, prompt.Wait().Stdout, "typed")

	client := kernelproto.Attach(kernel.ConnectionFile, kernelproto.Options{})
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must(t, client.Heartbeat(ctx))
	reply, err := client.Request(ctx, kernelproto.Control, "debug_request",
		args{"type": "request", "seq": 1, "command": "initialize", "arguments": args{"adapterID": "python"}})
	must(t, err)
	var debugger struct {
		Success bool `json:"success"`
	}
	if err := reply.Decode(&debugger); err != nil || !debugger.Success {
		t.Errorf("the debugger answered %s: %v", reply.Content, err)
	}
}
