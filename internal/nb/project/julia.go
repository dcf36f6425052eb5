package project

import "strings"

func parseJuliaProject(d *declaration, _, text string) bool {
	document, ok := decodeTOML(text)
	d.add(julia, texts(document, "name")...)
	for _, section := range []string{"deps", "extras"} {
		packages, _ := document[section].(table)
		for name := range packages {
			d.add(julia, name)
		}
	}
	return ok
}

// parseJuliaManifest reads the headers of both formats: [[Name]] and [[deps.Name]].
func parseJuliaManifest(d *declaration, _, text string) bool {
	for line := range strings.Lines(text) {
		if header, ok := strings.CutPrefix(line, "[["); ok {
			d.add(julia, leadingName(strings.TrimPrefix(header, "deps.")))
		}
	}
	return true
}
