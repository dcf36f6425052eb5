package doctor

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// checkSettings returns the settings, or a workspace alone if they cannot be loaded.
func (r *Report) checkSettings(options settings.Options) settings.Settings {
	config, err := settings.Load(options)
	if err != nil {
		r.problem(areaSettings, "correct that; the server does not start until then", "%v", err)
		config = assumedSettings(options.Workspace)
	}
	for _, warning := range config.Warnings {
		fix := "rename the file"
		if strings.Contains(warning, " is ignored: ") {
			fix = "remove the key there; if you want it, put it in your own settings"
		}
		r.problem(areaSettings, fix, "%s", warning)
	}
	for _, file := range []string{config.UserFile, config.WorkspaceFile} {
		if file != "" {
			r.SettingsFiles = append(r.SettingsFiles, file)
		}
	}
	if config.Workspace != "" && config.WorkspaceTooWide() {
		r.problem(areaWorkspace, "run this in your project's folder, or pass --workspace",
			"%s is too wide to be the workspace by default, so only connected kernels are targets", config.Workspace)
	}
	r.Workspace, r.Probe = config.Workspace, config.Probe
	return config
}

// assumedSettings lets the other checks go on, in the folder that the user most likely meant.
func assumedSettings(named string) settings.Settings {
	config := settings.Settings{WorkspaceImplicit: named == ""}
	if path, err := filepath.Abs(cmp.Or(named, ".")); err == nil {
		config.Workspace, _ = filepath.EvalSymlinks(path)
	}
	return config
}
