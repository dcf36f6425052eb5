package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

func TestEachKernelIsExplained(t *testing.T) {
	const key = "0f3a-signing-key"
	recording := recorder.Status{Running: true}
	for name, c := range map[string]struct {
		setting, kind, language, fields string
		outside                         bool
		choice                          choices.Choice
		recording                       recorder.Status
		want, problem                   string
	}{
		"live":          {setting: "live", kind: "ipykernel", want: "a target: its working directory is in the workspace not recorded; probe live"},
		"idle":          {setting: "idle", kind: "ipykernel", want: "probe idle"},
		"off":           {setting: "off", kind: "ipykernel", want: "probe off"},
		"R":             {setting: "live", kind: "irkernel", want: "probe idle"},
		"xeus-python":   {setting: "live", kind: "xeus-python", want: "probe idle"},
		"Deno":          {setting: "live", language: "typescript", want: "probe none: there is none for typescript; images, activity and execution work"},
		"unknown":       {setting: "live", want: "probe unknown"},
		"outside":       {outside: true, want: "not a target: it runs outside the workspace"},
		"hidden":        {choice: choices.Disconnected, want: "not a target: you disconnected it; `kerneltap connect k1` makes it one"},
		"recorded":      {outside: true, choice: choices.Connected, recording: recording, want: "a target: you connected it recorded"},
		"recorder gone": {choice: choices.Connected, want: "not recorded", problem: "recorder is not running"},
		"disk full":     {choice: choices.Connected, recording: recorder.Status{Running: true, Problem: "the disk is full"}, want: "not recorded", problem: "the disk is full"},
		"CURVE":         {setting: "live", kind: "ipykernel", fields: `, "curve_publickey": "` + key + `"`, want: "encrypted; not recorded; probe live"},
		"remote":        {fields: `, "ip": "192.0.2.1"`, want: "probe none", problem: "192.0.2.1, which is not loopback"},
		"remote and connected": {
			setting: "live", kind: "ipykernel", fields: `, "ip": "192.0.2.1"`, choice: choices.Connected, recording: recording, want: "probe live",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			kernel := discovery.Kernel{ID: "k1", ConnectionFile: filepath.Join(dir, "k.json"), Dir: dir, Kind: c.kind, Language: c.language, Running: true}
			content := fmt.Sprintf(`{"shell_port": 1, "iopub_port": 2, "control_port": 3, "key": %q%s}`, key, c.fields)
			if err := os.WriteFile(kernel.ConnectionFile, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if c.outside {
				dir = t.TempDir()
			}
			r := &Report{Probe: c.setting}
			r.checkKernel(catalog.KernelInfo{Kernel: kernel, Choice: c.choice}, "k1", catalog.Workspace(dir), c.recording)
			if text := strings.Join(strings.Fields(r.Text()), " "); !strings.Contains(text, c.want) || strings.Contains(text, key) {
				t.Errorf("want %q and no key in %s", c.want, text)
			}
			if got := fmt.Sprint(r.Problems); (len(r.Problems) == 0) != (c.problem == "") || !strings.Contains(got, c.problem) {
				t.Errorf("problems %s, want %q", got, c.problem)
			}
		})
	}
}
