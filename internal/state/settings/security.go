package settings

import (
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Security is the section that governs what an agent may do. Tools are named by globs.
type Security struct {
	ApprovalRequired []string // the user's list, or the default one
	AutoApprove      []string // the user's exceptions to it
	WorkspaceAsks    []string // the workspace's approvalRequired, to which there is no exception
	Blocked          []Blocked
	Redact           bool
}

// Blocked refuses a call whose arguments hold Pattern, in any letter case.
type Blocked struct {
	Pattern string
	Tools   []string // all, if empty
}

func defaultSecurity() Security {
	return Security{ApprovalRequired: []string{"execute_code", "interrupt_kernel"}, Redact: true}
}

var securityKeys = keys{
	"approvalRequired": (*loader).setApprovalRequired,
	"autoApprove":      (*loader).setAutoApprove,
	"blocked":          (*loader).addBlocked,
	"redact":           (*loader).setRedact,
}

func (l *loader) setApprovalRequired(v value) error {
	globs, err := v.toolGlobs()
	if v.trusted {
		l.Security.ApprovalRequired = globs
	} else {
		l.Security.WorkspaceAsks = globs
	}
	return err
}

func (l *loader) setAutoApprove(v value) error {
	globs, err := v.toolGlobs()
	if v.trusted {
		l.Security.AutoApprove = globs
	} else if len(globs) > 0 {
		l.ignore(v, "a workspace cannot approve its own code")
	}
	return err
}

func (l *loader) setRedact(v value) error {
	on, err := v.boolean()
	if err == nil && !on && !v.trusted {
		l.ignore(v, "only your own settings can turn redaction off")
	} else {
		l.Security.Redact = on
	}
	return err
}

func (l *loader) addBlocked(v value) error {
	items, err := v.list("a list such as [{pattern: 'DROP TABLE'}]")
	if err != nil {
		return err
	}
	for _, item := range items {
		var rule Blocked
		setPattern := func(_ *loader, v value) (err error) { rule.Pattern, err = v.text("some text"); return err }
		setTools := func(_ *loader, v value) (err error) { rule.Tools, err = v.toolGlobs(); return err }
		if item.node.Kind == yaml.ScalarNode {
			err = setPattern(l, item)
		} else {
			err = keys{"pattern": setPattern, "tools": setTools}.apply(l, item)
		}
		if err != nil {
			return err
		}
		if rule.Pattern == "" {
			return item.errorf("%s needs a pattern", item.name)
		}
		l.Security.Blocked = append(l.Security.Blocked, rule)
	}
	return nil
}

func (v value) toolGlobs() ([]string, error) {
	items, err := v.list("a list of tool names or globs, such as [execute_code]")
	if err != nil {
		return nil, err
	}
	var globs []string
	for _, item := range items {
		glob, err := item.text("a tool name or glob")
		if err != nil {
			return nil, err
		}
		if _, err := path.Match(glob, ""); err != nil {
			return nil, item.mustBe("a tool name or glob")
		}
		globs = append(globs, glob)
	}
	return globs, nil
}

// Globs returns every glob that restricts, so that one which matches no tool can be reported.
func (s Security) Globs() []string {
	globs := slices.Concat(s.ApprovalRequired, s.WorkspaceAsks)
	for _, rule := range s.Blocked {
		globs = append(globs, rule.Tools...)
	}
	return globs
}
