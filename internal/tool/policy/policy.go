// Package policy decides whether an agent's call may go ahead, must be asked about, or is refused.
package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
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

// Effect is the most that a tool can do. The zero value is none of these, so a tool cannot leave it out.
type Effect int

// The effects.
const (
	Reads  Effect = iota + 1
	Writes        // a file or a notebook
	Runs          // code, or acts on a kernel in another way
)

// executeCode is the tool by whose name settings speak of running code.
const executeCode = "execute_code"

// optIn are the tools that run, yet ask only if approvalRequired lists them, as it does by default.
// All others ask regardless, so that a new tool never widens what a user's settings allow.
var optIn = []string{executeCode, "interrupt_kernel"}

// writeNoCode are the writing tools that --execute deny leaves alone. What another writes, the user may run.
var writeNoCode = []string{"save_image", "nb_capture"}

// Policy is the settings and the flag that together govern calls.
type Policy struct {
	settings.Security
	// Execute is the flag's verdict on the tools that run, or "" if it was not given.
	Execute Verdict
}

// Verdict follows the order of flag, workspace's file and user's file.
func (p Policy) Verdict(tool string, effect Effect) Verdict {
	asks := Matches(p.ApprovalRequired, tool) && !Matches(p.AutoApprove, tool)
	if effect == Runs && !slices.Contains(optIn, tool) {
		mount, _, mounted := strings.Cut(tool, settings.MountSeparator)
		asks = !slices.Contains(p.AutoApprove, tool) && (!mounted || !slices.Contains(p.AutoApprove, mount+settings.MountSeparator+"*"))
	}
	switch {
	case effect == Runs && p.Execute != "":
		return p.Execute
	case effect == Writes && p.Execute == Deny && !slices.Contains(writeNoCode, tool):
		return Ask
	case asks, Matches(p.WorkspaceAsks, tool), effect == Runs && Matches(p.WorkspaceAsks, executeCode):
		return Ask
	}
	return Allow
}

// BlockedBy returns the pattern that refuses a call of the tool with these arguments, if one does.
func (p Policy) BlockedBy(tool string, arguments any) (pattern string, blocked bool) {
	for _, rule := range p.Blocked {
		if (len(rule.Tools) == 0 || Matches(rule.Tools, tool)) && holds(arguments, strings.ToLower(rule.Pattern)) {
			return rule.Pattern, true
		}
	}
	return "", false
}

// CodeBlockedBy is BlockedBy for code that the tool would run or write into a cell,
// which the patterns for execute_code cover too.
func (p Policy) CodeBlockedBy(tool string, code any) (pattern string, blocked bool) {
	if pattern, blocked = p.BlockedBy(tool, code); blocked {
		return pattern, true
	}
	return p.BlockedBy(executeCode, code)
}

// Refusal is the error for a pattern that blocks a call.
func Refusal(pattern string) error {
	return fault.New(fault.Denied, "The settings block %q (security.blocked), and no approval overrides that. Nothing was done.", pattern)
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
