package rules

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/project"
	"github.com/kerneltap/kerneltap/internal/nb/removed"
)

var _ = register(Rule{
	Code:     "removed_api",
	Severity: Warning,
	Impact:   Fails,
	Summary:  "A well-known name is used that its library or Python has removed, and no declaration pins a version that has it",
	Why: "A new environment gets the current release, where the line fails. The rule knows modules, names, arguments and a few values " +
		"of Python, NumPy, pandas, SciPy, scikit-learn, Matplotlib, IPython, TensorFlow and Keras. It follows imports and aliases, and " +
		"reports a method only on a variable whose class is sure. It leaves alone what an environment file, a `# /// script` block or " +
		"the notebook's own install pins, what is in a `try` that catches the failure or under a test of the version, and a name " +
		"that the notebook puts back.",
	Example: "from sklearn.cross_validation import KFold\nx = np.float(1)",
	Fix:     "Use the replacement, or pin an older version in the environment file.",
	Check:   checkRemovedAPI,
})

func checkRemovedAPI(n *Notebook) (findings []Finding) {
	uses := findRemovedUses(n)
	if len(uses) == 0 {
		return nil
	}
	pins, kept := n.pins(), map[*removed.Entry]bool{}
	for _, use := range uses {
		entry := use.entry
		if _, known := kept[entry]; !known {
			kept[entry] = removed.Load().Kept(entry, pins) || n.replaces(entry)
		}
		if kept[entry] {
			continue
		}
		around := n.guardsAt(use.cell, use.line)
		if around.handle(" ImportError ModuleNotFoundError AttributeError TypeError ValueError OSError IOError ") || n.asksVersion(use.cell, use.line) {
			continue
		}
		findings = append(findings, Finding{Problem: "Not in current releases", Subject: describeRemoved(entry), Cell: use.cell.Number, Line: use.line})
	}
	return findings
}

func describeRemoved(entry *removed.Entry) string {
	advice := ""
	if argument, ok := strings.CutPrefix(entry.New, entry.Path+"("); ok {
		advice = "; use " + strings.TrimSuffix(argument, ")")
	} else if entry.New != "" {
		advice = "; use " + entry.New
	}
	return entry.Old() + " (removed in " + entry.Library + " " + entry.Version + advice + ")"
}

// pins returns the versions that the project and the notebook ask for.
func (n *Notebook) pins() *project.Pins {
	var requirements, files []string
	computed := false
	for _, install := range n.Installs {
		requirements, files = append(requirements, install.requirements...), append(files, install.files...)
	}
	for i, requirement := range requirements {
		// A version that a variable holds may be any, so take it for the oldest.
		if name, version, pinned := strings.Cut(requirement, "=="); pinned && wordHasHole(version) {
			requirements[i] = name + "==0"
		} else {
			computed = computed || strings.IndexAny(requirement, "{$") == 0
		}
	}
	script, err := n.script()
	pins := n.Folder.Pins(script, requirements, files)
	pins.Unknown = pins.Unknown || computed || err != nil
	return pins
}

// replaces reports whether the notebook gets another module than the one that an entry is about.
func (n *Notebook) replaces(entry *removed.Entry) bool {
	module, _, _ := strings.Cut(entry.Path, ".")
	if entry.Package == "python" && module == entry.Path && n.Folder != nil && n.Folder.HasModule(module, nil) {
		return true
	}
	keras3 := entry.Package == "keras" && module == "tensorflow" && entry.Version == "3.0"
	for i := range n.Code {
		for _, literal := range n.Code[i].Facts.Strings {
			if keras3 && literal.Text == "TF_USE_LEGACY_KERAS" || literal.Text == entry.Path && strings.Contains(n.Code[i].Source, "sys.modules[") {
				return true
			}
		}
		for _, magic := range n.Code[i].Facts.Magics {
			if keras3 && strings.HasPrefix(magic.Arguments, "TF_USE_LEGACY_KERAS") {
				return true
			}
		}
	}
	return false
}
