package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// keyNotes gives each key's meaning, and what the workspace's file may do with it. The keys and their defaults come from the loader.
var keyNotes = map[string][2]string{
	"format":                    {"The [version](compatibility.md) that the file is written for", "The same"},
	"workspaceRoot":             {"The workspace. A relative path starts at the settings file's folder", "Not allowed"},
	"probe":                     {"`live` answers in mid-cell. `idle` patches nothing and asks only between cells. `off` only receives output", "Only from `live` towards `off`"},
	"notebook.enabled":          {"`false` removes the [notebook tools](tools.md#notebook-tools), editing included, and the `path` of `get_images`", "Cannot turn it back on"},
	"notebook.root":             {"The evidence store. A relative path starts at the workspace", "Only inside the workspace, through symlinks too"},
	"notebook.maxBytes":         {"A larger notebook is refused as `TOO_LARGE`, never truncated", "Cannot raise it"},
	"notebook.persist":          {"Whether a capture is written to the store by default", "Cannot turn it back on"},
	"notebook.ignore":           {"Codes of rules not to report", "Adds to your own list"},
	"security.approvalRequired": {"Names or globs of the tools that need [your approval](security.md). Your list replaces the default. Other tools that run [ask regardless](security.md#effects)", "Adds to your own list, and overrides your `autoApprove`"},
	"security.autoApprove":      {"Tools that need no approval. Most that run [must be named exactly](security.md#effects)", "Not allowed"},
	"security.blocked":          {"[Calls to refuse](security.md#policy): entries of `pattern` and, to narrow it, `tools`", "Adds to your own list"},
	"security.redact":           {"Redacts credentials in what comes from a kernel. Saved notebooks are always redacted", "Cannot turn it off"},
	"mounts":                    {"[Other MCP servers](mounts.md) to serve behind this policy", "Not allowed"},
	"servers":                   {"[Servers](#servers), each with a `url` and, if needed, a `token` and a `caFile`", "Not allowed"},
}

func loadSettings(t *testing.T, text string) (settings.Settings, error) {
	dir := t.TempDir()
	file := filepath.Join(dir, "config.yaml")
	must(t, os.WriteFile(file, []byte(text), 0o600))
	return settings.Load(settings.Options{Workspace: dir, ConfigFile: file})
}

// keysUnder asks the loader, which lists a section's keys when it meets an unknown one. The section is at the %s of yaml.
func keysUnder(t *testing.T, prefix, yaml string) (keys []string) {
	_, err := loadSettings(t, fmt.Sprintf(yaml, "{zzzzzzzz: 1}"))
	_, names, found := strings.Cut(fmt.Sprint(err), "the keys here are ")
	if !found {
		return nil
	}
	for name := range strings.SplitSeq(names, ", ") {
		inner := fmt.Sprintf(yaml, "{"+name+": %s}")
		if section := keysUnder(t, prefix+name+".", inner); section != nil {
			keys = append(keys, section...)
			continue
		}
		keys = append(keys, prefix+name)
		keys = append(keys, keysUnder(t, prefix+name+"[].", fmt.Sprintf(inner, "[%s]"))...)
	}
	return keys
}

func defaultOf(config settings.Settings, key string) string {
	if key == "format" {
		return "1" // whatever versions come later
	}
	value := reflect.ValueOf(config)
	for step := range strings.SplitSeq(key, ".") {
		if value = value.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, step) }); !value.IsValid() {
			return "none"
		}
	}
	return strings.ReplaceAll(strings.TrimPrefix(fmt.Sprint(value), config.Workspace+string(filepath.Separator)), " ", ", ")
}

func TestFrozenSettings(t *testing.T) {
	defaults, err := loadSettings(t, "")
	must(t, err)
	var lines []string
	rows := [][]string{{"Key", "Default", "Meaning", "In the workspace's file"}}
	for _, key := range keysUnder(t, "", "%s") {
		if lines = append(lines, key); strings.Contains(key, "[]") {
			continue
		}
		value := defaultOf(defaults, key)
		if value != "none" {
			lines = append(lines, key+" defaults to "+value)
			value = "`" + value + "`"
		}
		notes, noted := keyNotes[key]
		if !noted {
			t.Errorf("%s is not in keyNotes", key)
		}
		rows = append(rows, []string{"`" + key + "`", value, notes[0], notes[1]})
	}
	Require(t, "settings.txt", lines)
	RequireSection(t, "settings.md", "keys", Table(rows))
}
