package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
)

const maxLineCharacters = 1000

// Text returns the report for a terminal, with the problems last.
func (r *Report) Text() string {
	var lines []string
	add := func(label, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%-10s %s", label, termtext.Line(fmt.Sprintf(format, args...), maxLineCharacters)))
	}
	add("version", "%s", r.Version)
	add("workspace", "%s", cmp.Or(r.Workspace, "none"))
	if r.Probe == "" {
		add("settings", "cannot be loaded, so the workspace is a guess")
	} else {
		add("settings", "%s; probe: %s", cmp.Or(strings.Join(r.SettingsFiles, ", "), "no file"), r.Probe)
	}
	add("state", "%s", cmp.Or(r.StateDir, "none"))
	for _, dir := range r.RuntimeDirs {
		add("runtime", "%s%s", dir.Path, either(dir.Exists, "", " (does not exist yet)"))
	}
	for _, kernel := range r.Kernels {
		add("kernel", "%s: %s: %s", kernel.label, either(kernel.Target, "a target", "not a target"), kernel.Reason)
		add("", "%s%s; probe %s: %s", either(kernel.Encrypted, "encrypted; ", ""), either(kernel.Recorded, "recorded", "not recorded"), kernel.Probe, kernel.ProbeReason)
		if kernel.Tab != "" {
			add("", "%s", kernel.tabText())
		}
	}
	if len(r.Kernels) == 0 {
		add("kernel", "none is running")
	}
	if r.StaleFiles > 0 {
		add("stale", "%d connection file(s) of ended kernels, ignored", r.StaleFiles)
	}
	const vlConvert = "none, so only a summary; `pip install vl-convert-python` installs one"
	add("renderer", "SVG: %s", cmp.Or(r.Renderers.SVG, vlConvert))
	add("", "Vega-Lite and Altair: %s", cmp.Or(r.Renderers.Vega, vlConvert))
	add("", "Plotly, which also needs Chrome: %s", cmp.Or(r.Renderers.Plotly, "none, so only a summary; `pip install kaleido plotly` installs one"))
	for _, host := range r.Hosts {
		add("host", "%s (%s): %s%s", host.Name, catalog.Workspace(r.Workspace).Display(host.File), host.Status, either(host.Note == "", "", "; "+host.Note))
	}
	if !r.hostsChecked {
		add("host", "not checked, since there is no workspace")
	} else if len(r.Hosts) == 0 {
		add("host", "no entry found; `kerneltap setup HOST` adds one for %s", strings.Join(hosts.Names(), ", "))
	}
	for _, mount := range r.Mounts {
		add("mount", "%s", mount.text())
	}
	lines = append(lines, "")
	for _, problem := range r.Problems {
		add("problem", "%s", problem.Message)
		add("  fix", "%s", problem.Fix)
	}
	if len(r.Problems) == 0 {
		lines = append(lines, "No problems found.")
	}
	return strings.Join(lines, "\n")
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
