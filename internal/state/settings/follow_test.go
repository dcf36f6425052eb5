package settings

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFollow(t *testing.T) {
	workspace, userFile := t.TempDir(), filepath.Join(t.TempDir(), "config.yaml")
	save := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save(userFile, "workspaceRoot: '"+workspace+"'")
	var warnings []string
	current, err := Follow(Options{ConfigFile: userFile}, func(Settings) error { return nil }, func(text string) { warnings = append(warnings, text) })
	if err != nil {
		t.Fatal(err)
	}
	workspace = current().Workspace
	workspaceFile := filepath.Join(workspace, WorkspaceFileName)
	for _, step := range []struct {
		file, text, blocked string
		warnings            int
	}{
		{userFile, "security: {blocked: [a]}", "a", 0},
		{userFile, "security: {blocked: [b]}", "b", 0}, // the same size, and perhaps the same time
		{workspaceFile, "security: {blocked: [c]}", "bc", 0},
		{workspaceFile, "security: {blocked: [", "bc", 1},
		{userFile, "security: {blocked: [d]}", "dc", 1}, // a broken file does not hold the other back
		{workspaceFile, "", "d", 1},
		{userFile, "security: {blokced: []}", "d", 2},
		{workspaceFile, "security: {blocked: [e]}", "de", 2},
		{workspaceFile, "", "d", 2},
		{userFile, "workspaceRoot: /", "", 2},
	} {
		save(step.file, step.text)
		current()
		blocked := ""
		for _, rule := range current().Security.Blocked {
			blocked += rule.Pattern
		}
		if blocked != step.blocked || len(warnings) != step.warnings || current().Workspace != workspace {
			t.Fatalf("after %q: %q is blocked in %s, with the warnings %q", step.text, blocked, current().Workspace, warnings)
		}
	}
}
