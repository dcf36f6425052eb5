// Package vscode recognises what VS Code's Jupyter extension writes and sends. Its forks do the same.
package vscode

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	connectionFile = regexp.MustCompile(`^kernel-(v2-\w+|v3[0-9a-f]{40})\.json$`)
	sessionSuffix  = regexp.MustCompile(`-jvsc-[0-9a-fA-F-]{8,}(\.ipynb)?$`)
	// A name such as IN_VSCODE_TERMINAL or _VSCODE_MODE is the user's, and so is one after a # or a quote.
	helperName = regexp.MustCompile(`(?m)^[^#'"\n]*\b(__?VSCODE_[a-z]|__jupyter_exec_background__\b)`)
	naming     = regexp.MustCompile(`(?m)^__vsc_ipynb_file__ = "(.+)"\r?$`)
)

// Launched reports whether a connection file is that of a kernel that VS Code started itself.
// It restarts one as a new process with a new file.
func Launched(file string) bool { return connectionFile.MatchString(filepath.Base(file)) }

// SessionName returns the notebook's name in the path that VS Code gives a server's session.
// Any other path is returned as it is, with false.
func SessionName(path string) (name string, found bool) {
	at := sessionSuffix.FindStringIndex(path)
	if at == nil {
		return path, false
	}
	return strings.TrimSuffix(path[:at[0]], ".ipynb") + ".ipynb", true
}

// IsOwnCode reports whether code is VS Code's start-up code, or a question for its completions or Variables view.
// IOPub does not tell those from cells in any other way.
func IsOwnCode(code string) bool {
	mayBe := strings.Contains(code, "_VSCODE_") || strings.Contains(code, "__jupyter_exec_background__")
	return mayBe && helperName.MatchString(code) || FileIn(code) != ""
}

// FileIn returns the path that start-up code gives the kernel, or "".
func FileIn(code string) string {
	if !strings.Contains(code, "__vsc_ipynb_file__") {
		return ""
	}
	match := naming.FindStringSubmatch(code)
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(match[1], `\\`, `\`)
}

// IsOwnOutput reports whether a MIME type is that of an answer which a thread sends to VS Code after its request has ended.
func IsOwnOutput(mime string) bool {
	return strings.HasPrefix(mime, "application/vnd.vscode.bg.execution.")
}
