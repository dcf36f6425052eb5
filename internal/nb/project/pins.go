package project

import (
	"path"
	"slices"
	"strings"
)

// Pins says which Python packages are asked for, and below which versions they are held. Python itself is the package "python".
type Pins struct {
	declarations []*declaration
	// Unknown is set when the notebook installs from a file that cannot be read.
	Unknown bool
}

// Pins gathers what the folder's files, a notebook's script block and its own installs ask for.
// The folder and the script may be nil. Files are paths from the folder.
func (f *Folder) Pins(script *Script, requirements, files []string) *Pins {
	own, pins := newDeclaration(nil), &Pins{}
	if script != nil {
		own.pin(python, script.RequiresPython)
		requirements = slices.Concat(requirements, script.Dependencies)
	}
	for _, requirement := range requirements {
		requirement = strings.TrimSpace(requirement)
		if name := leadingName(requirement); name != "" {
			own.pin(name, requirement[len(name):])
		}
	}
	pins.add(own)
	if f == nil {
		pins.Unknown = len(files) > 0
		return pins
	}
	names := f.Declarations()
	for _, file := range files {
		name := path.Join(f.Dir, file)
		if path.IsAbs(file) || !f.project.isRegular(name) {
			pins.Unknown = true
			continue
		}
		names = append(names, name)
	}
	for _, name := range names {
		pins.add(f.project.declaration(name))
	}
	return pins
}

func (p *Pins) add(d *declaration) {
	if len(d.ceilings) > 0 {
		p.declarations = append(p.declarations, d)
	}
}

// Asks reports whether a package is asked for by name.
func (p *Pins) Asks(name string) bool {
	return p.Below(name, unbounded)
}

// Below reports whether something allows only versions of a package that are older than version.
func (p *Pins) Below(name string, version Version) bool {
	return slices.ContainsFunc(p.declarations, func(d *declaration) bool {
		limit, ok := d.ceilings[pinKey(name)]
		return ok && !version.Before(limit)
	})
}

// pin notes a package's specifier. Of several, the lowest counts.
func (d *declaration) pin(name, specifier string) {
	id, limit := pinKey(name), ceiling(specifier)
	if earlier, ok := d.ceilings[id]; !ok || limit.Before(earlier) {
		d.ceilings[id] = limit
	}
}

// addConstraints takes the versions in a file of constraints, which installs nothing.
func (d *declaration) addConstraints(name string) {
	mark := "-c " + name // the same file may be included as requirements too
	if d.read[mark] {
		return
	}
	d.read[mark] = true
	text, _ := d.text(name)
	for line := range strings.Lines(text) {
		line = withoutComment(line)
		if name := leadingName(line); name != "" {
			d.pin(name, line[len(name):])
		}
	}
}

// parsePythonVersion reads .python-version: "3.9", "cpython@3.9" or "python3.9".
func parsePythonVersion(d *declaration, _, text string) bool {
	for line := range strings.Lines(text) {
		if line = withoutComment(line); line != "" {
			d.pin(python, strings.TrimLeft(line, "cpython@-"))
			break
		}
	}
	return true
}

// pinKey is the same for all builds of a package, such as tensorflow-gpu and matplotlib-base.
func pinKey(name string) string {
	if stem, variant, ok := strings.Cut(strings.ReplaceAll(name, "_", "-"), "-"); ok && (variant == "base" || slices.Contains(buildVariants, variant)) {
		name = stem
	}
	return key(name)
}
