package project

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	pythoncode "github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// parseSetupScript never runs the script. When its requirements are written out, any string in it may be one.
func parseSetupScript(d *declaration, _, text string) bool {
	script := pythoncode.Read(text)
	declares := false
	for _, call := range script.Calls {
		if call.Name != "setup" && !strings.HasSuffix(call.Name, ".setup") {
			continue
		}
		for _, argument := range call.Arguments {
			if argument.Kind == facts.Spread {
				return false
			}
			if argument.Keyword == "python_requires" {
				d.pin(python, argument.Text)
			}
			if argument.Keyword == "install_requires" || argument.Keyword == "extras_require" {
				if !isWrittenOut(argument, script.Assignments) {
					return false
				}
				declares = true
			}
		}
	}
	if declares {
		d.add(python)
		for _, literal := range script.Strings {
			for line := range strings.Lines(literal.Text) {
				line = strings.TrimSpace(line)
				if name := leadingName(line); name != "" && len(line) < 200 {
					d.add(python, name)
					d.addExtras(name, line[len(name):])
					d.pin(name, line[len(name):])
				}
			}
		}
	}
	return !script.Unparsed
}

// isWrittenOut reports whether a value is a literal that no call or comprehension fills.
func isWrittenOut(value facts.Value, assignments []facts.Assignment) bool {
	if value.Kind == facts.Name {
		i := slices.IndexFunc(assignments, func(a facts.Assignment) bool { return a.Name == value.Text })
		// An empty list is there to be filled.
		return i >= 0 && strings.ContainsAny(assignments[i].Value.Text, `"'`) && isWrittenOut(assignments[i].Value, nil)
	}
	if value.Kind == facts.Text {
		return true
	}
	return value.Text != "" && strings.ContainsAny(value.Text[:1], "[({") && len(pythoncode.Read(value.Text).Calls) == 0
}

func parseSetupConfig(d *declaration, dir, text string) bool {
	section, key := "", ""
	for line := range strings.Lines(text) {
		value := withoutComment(line)
		switch {
		case value == "" || value[0] == ';':
			continue
		case line[0] == '[':
			section, key = strings.Trim(value, "[]"), ""
			continue
		case line[0] != ' ' && line[0] != '\t':
			end := strings.IndexAny(value, "=:")
			if end < 0 {
				return false
			}
			key, value = strings.ReplaceAll(strings.TrimSpace(value[:end]), "-", "_"), strings.TrimSpace(value[end+1:])
		}
		if key == "python_requires" {
			d.pin(python, value)
		}
		if section != "options.extras_require" && (section != "options" || key != "install_requires") {
			continue
		}
		d.add(python)
		if files, ok := strings.CutPrefix(value, "file:"); ok {
			for name := range strings.SplitSeq(files, ",") {
				d.includeRequirements(dir, strings.TrimSpace(name))
			}
			continue
		}
		for requirement := range strings.SplitSeq(value, ";") {
			requirement = strings.TrimSpace(requirement)
			if name := leadingName(requirement); name != "" {
				d.add(python, name)
				d.addExtras(name, requirement[len(name):])
				d.pin(name, requirement[len(name):])
			} else if strings.HasPrefix(requirement, "%(") {
				return false
			}
		}
	}
	return true
}
