//go:build unix

package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/kernelspec"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

const (
	sampleBinary    = "/example/bin/kerneltap"
	samplePython    = "/example/bin/python"
	sampleWorkspace = "/example/project"
	sampleConfig    = "/example/config.yaml"
)

// relocate copies a sample to another folder, with real paths in place of its own.
func relocate(t *testing.T, from, to string, paths ...string) {
	for name, text := range contents(t, from) {
		writeFile(t, filepath.Join(to, name), strings.NewReplacer(paths...).Replace(text))
	}
}

func TestKeptKernelspecsStartARecordedKernel(t *testing.T) {
	source := t.TempDir()
	writeFile(t, filepath.Join(source, "kernels", "python3", "kernel.json"),
		`{"argv": ["`+samplePython+`", "-m", "ipykernel_launcher", "-f", "{connection_file}"], "display_name": "Python 3", "language": "python"}`)
	install := func(dir string) error {
		_, err := kernelspec.Jupyter{Path: []string{source}, UserDir: dir}.Install(kernelspec.Request{Source: "python3", Binary: sampleBinary})
		return err
	}
	for _, dir := range Samples(t, "kernelspec", formats.Kernelspec.Version, func(dir string) { must(t, install(dir)) }) {
		sb, env := kerneltest.NewSandbox(t), kerneltest.Current(t)
		relocate(t, dir, sb.DataDir, sampleBinary, kerneltest.Binary(t), samplePython, env.Python)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Spec: "python3-kerneltap"})
		entry := choices.In(sb.StateDir).Of(kernel.ConnectionFile)
		kerneltest.Eventually(t, "the recorder to start", func() bool { return recorder.StatusOf(entry).PID != 0 })
		equal(t, kernel.MustRun("print(6 * 7)").Stdout, "42\n")
		must(t, recorder.Stop(t.Context(), entry))

		must(t, install(sb.DataDir)) // it is still known as ours to replace
		requireRefusal(t, dir, func() error { return install(dir) })
	}
}

// An entry is in its host's format, and has no version of ours: what must last is its command line.
func TestKeptHostEntriesStartTheServer(t *testing.T) {
	sample := Samples(t, "hosts", 1, func(dir string) {
		for _, host := range hosts.All {
			text, err := host.Snippet(hosts.Launch{Binary: sampleBinary, Workspace: sampleWorkspace, ConfigFile: sampleConfig})
			must(t, err)
			writeFile(t, host.File(dir), text)
		}
	})[0]
	sb := kerneltest.NewSandbox(t)
	config := filepath.Join(sb.Workspace, "config.yaml")
	writeFile(t, config, "notebook: {enabled: false}")
	relocate(t, sample, sb.Workspace, sampleBinary, kerneltest.Binary(t), sampleWorkspace, sb.Workspace, sampleConfig, config)
	for _, name := range []string{"claude-code", "cursor", "vscode", "codex"} {
		host, err := hosts.Named(name)
		must(t, err)
		entry, err := host.Read(host.File(sb.Workspace), sb.Workspace)
		must(t, err)
		equal(t, entry, &hosts.Entry{Command: kerneltest.Binary(t), Workspace: sb.Workspace, Serves: true})

		text, err := os.ReadFile(host.File(sb.Workspace))
		must(t, err)
		var arguments []string // a list of plain strings is the same in TOML and JSON
		must(t, json.Unmarshal(regexp.MustCompile(`\[\s*"[^]]*]`).Find(text), &arguments))
		server := sb.Command(entry.Command, arguments...)
		server.Stdin = strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}` + "\n")
		answer, err := server.Output()
		must(t, err)
		if !strings.Contains(string(answer), `"name":"list_variables"`) || strings.Contains(string(answer), `"name":"nb_read"`) {
			t.Errorf("BREAK: %s's entry gave %s", name, answer)
		}
	}
}
