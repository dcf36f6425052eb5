// Package policy decides whether an agent's call may go ahead, must be asked about, or is refused.
package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// Verdict is what the policy says of a tool.
type Verdict string

// The verdicts, which are also the values of the --execute flag.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Policy is the settings and the flag that together govern calls.
type Policy struct {
	settings.Security
	// Execute is the flag's verdict on the tools that act in a kernel, or "" if it was not given.
	Execute Verdict
}

// Verdict follows the order of flag, workspace's file and user's file.
func (p Policy) Verdict(tool string, actsInKernel bool) Verdict {
	switch {
	case actsInKernel && p.Execute != "":
		return p.Execute
	case Matches(p.WorkspaceAsks, tool), Matches(p.ApprovalRequired, tool) && !Matches(p.AutoApprove, tool):
		return Ask
	}
	return Allow
}

// BlockedBy returns the pattern that refuses a call with these arguments, if one does.
func (p Policy) BlockedBy(tool string, arguments map[string]any) (pattern string, blocked bool) {
	for _, rule := range p.Blocked {
		if (len(rule.Tools) == 0 || Matches(rule.Tools, tool)) && holds(arguments, strings.ToLower(rule.Pattern)) {
			return rule.Pattern, true
		}
	}
	return "", false
}

// Matches reports whether any of the globs names the tool.
func Matches(globs []string, tool string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, tool)
		return matched
	})
}

func holds(value any, lowerPattern string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(strings.ToLower(value), lowerPattern)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holds(item, lowerPattern) })
	case map[string]any:
		for _, item := range value {
			if holds(item, lowerPattern) {
				return true
			}
		}
	}
	return false
}
