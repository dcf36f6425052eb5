// Package doctor explains what an agent would see, and why. It dials no kernel, and starts
// no program that a host's file names.
package doctor

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// Report is all that was found.
type Report struct {
	OK            bool             `json:"ok"` // the checks ran; Problems says how they went
	Version       string           `json:"version"`
	Workspace     string           `json:"workspace"`
	SettingsFiles []string         `json:"settingsFiles"`
	Probe         string           `json:"probe"` // "" if the settings cannot be loaded
	StateDir      string           `json:"stateDir"`
	RuntimeDirs   []Dir            `json:"runtimeDirs"`
	Kernels       []Kernel         `json:"kernels"`
	StaleFiles    int              `json:"staleFiles"`
	Renderers     charts.Installed `json:"renderers"`
	Hosts         []Host           `json:"hosts"`
	Mounts        []Mount          `json:"mounts"`
	Problems      []Problem        `json:"problems"`

	hostsChecked bool
}

// Problem is something that keeps kerneltap from working as the user meant it to.
type Problem struct {
	Area    string `json:"area"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// The values of Problem.Area.
const (
	areaSettings  = "settings"
	areaWorkspace = "workspace"
	areaState     = "state"
	areaRuntime   = "runtime"
	areaKernel    = "kernel"
	areaHost      = "host"
)

// Examine runs every check.
func Examine(ctx context.Context, options settings.Options) *Report {
	r := &Report{OK: true, Version: version.String()}
	config := r.checkSettings(options)
	workspace := catalog.WorkspaceOf(config)
	r.checkStateDir()
	r.checkRuntimeDirs(discovery.RuntimeDirs())
	r.checkKernels(ctx, workspace)
	r.checkRenderers(ctx)
	r.checkHosts(hosts.Launch{Workspace: string(workspace), ConfigFile: options.ConfigFile, Variables: config.Variables})
	r.checkMounts(ctx, config.Mounts)
	return r
}

// problem redacts credentials, since an error may quote what it could not read.
func (r *Report) problem(area, fix, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{area, secrets.Redact(fmt.Sprintf(format, args...)), fix})
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@+-]+$`)

// shellWord quotes an argument of a command that the user may paste.
func shellWord(word string) string {
	switch {
	case plainWord.MatchString(word):
		return word
	case runtime.GOOS == "windows": // PowerShell
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
