//go:build linux

package hosttest

import (
	"strings"
	"testing"
)

func TestDoctorRefusesJustTheFilesThatAHostDoes(t *testing.T) {
	forms := map[string]func(string) string{
		"comment":         func(text string) string { return "// mine\n" + text },
		"trailing comma":  func(text string) string { return strings.TrimSuffix(text, "\n}\n") + ",\n}\n" },
		"byte order mark": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, h := range []host{codex, claude, gemini, opencode} {
		for name, change := range forms {
			t.Run(h.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t)
				m.kerneltap("setup", h.name)
				m.write("work/"+h.file, change(m.read("work/"+h.file)))
				report, err := m.command(m.binary(), "doctor").Output()
				list := h.command(m, newModel(t, h.dialect).url)
				list.Args = append(list.Args, "mcp", "list")
				listed, _ := list.CombinedOutput()
				// A host that refuses a file may quote it, with the arguments still apart.
				if takes := strings.Contains(string(listed), "mcp --workspace"); takes != (err == nil) {
					t.Errorf("doctor says:\n%s\nand the host:\n%s", report, listed)
				}
			})
		}
	}
}
