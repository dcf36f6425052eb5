package project

import (
	"path"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	rcode "github.com/kerneltap/kerneltap/internal/nb/lang/rlang"
)

func parseRenvLock(d *declaration, _, text string) bool {
	var lock struct {
		Packages map[string]struct{} `json:"Packages"`
	}
	err := json.Unmarshal([]byte(text), &lock)
	d.add(rlang)
	for name := range lock.Packages {
		d.add(rlang, name)
	}
	return err == nil
}

func parseDescription(d *declaration, _, text string) bool {
	field := ""
	for line := range strings.Lines(text) {
		if line[0] != ' ' && line[0] != '\t' {
			field, line, _ = strings.Cut(line, ":")
		}
		switch field {
		case "Package", "Depends", "Imports", "Suggests", "Enhances", "LinkingTo":
			for entry := range strings.SplitSeq(line, ",") {
				d.add(rlang, leadingName(strings.TrimSpace(entry)))
			}
		}
	}
	return true
}

// parseInstallScript never runs the script. Any string in it may be a package, or the repository of one.
func parseInstallScript(d *declaration, _, text string) bool {
	script := rcode.Read(text)
	for _, literal := range script.Strings {
		source, _, _ := strings.Cut(literal.Text, "@")
		if _, after, ok := strings.Cut(source, "::"); ok {
			source = after
		}
		name, _, _ := strings.Cut(strings.TrimSuffix(path.Base(source), ".git"), "_")
		d.add(rlang, leadingName(name))
	}
	for _, call := range script.Calls {
		switch strings.TrimPrefix(call.Name, "pacman.") {
		case "source", "readLines", "scan", "read.csv", "read.table", "read.delim":
			return false
		case "p_load", "librarian.shelf", "shelf":
			for _, argument := range call.Arguments {
				if argument.Kind == facts.Name {
					d.add(rlang, argument.Text)
				}
			}
		}
	}
	return !script.Unparsed
}
