package project

import (
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

// addConda declares a package by its match specification, such as "conda-forge::numpy >=1.2".
func (d *declaration) addConda(specification string) {
	if _, after, ok := strings.Cut(specification, "::"); ok {
		specification = after
	}
	name := leadingName(specification)
	versions := specification[len(name):]
	if strings.Contains(specification, "://") {
		name = nameInURL(specification)
		versions = strings.TrimPrefix(path.Base(specification), name+"-")
	}
	switch prefix, rest, _ := strings.Cut(name, "-"); {
	case name == "":
		d.leaveOpen(python, rlang)
	case name == "anaconda" || name == "pyviz" || name == "rapids" || name == "pangeo-notebook":
		d.leaveOpen(python) // bundles of hundreds
	case name == "r-essentials":
		d.leaveOpen(rlang)
	case prefix == "r" || prefix == "bioconductor":
		d.add(rlang, rest)
	default:
		d.add(python, name)
		d.pin(name, versions)
	}
}

func parseCondaEnvironment(d *declaration, dir, text string) bool {
	var environment struct {
		Dependencies []any `yaml:"dependencies"`
	}
	if len(text) > maxManifestBytes || yaml.Unmarshal([]byte(text), &environment) != nil {
		return false
	}
	for _, dependency := range environment.Dependencies {
		if specification, ok := dependency.(string); ok {
			d.addConda(specification)
			continue
		}
		if len(at(dependency, "pip")) == 0 {
			return false
		}
		for _, requirement := range texts(dependency, "pip") {
			d.addRequirement(dir, requirement)
		}
	}
	return true
}

func parsePixi(d *declaration, dir, text string) bool {
	document, ok := decodeTOML(text)
	d.addPixi(dir, document)
	return ok
}

func (d *declaration) addPixi(dir string, document any) {
	for _, scope := range []string{"", "target.*.", "feature.*.", "feature.*.target.*."} {
		for _, value := range at(document, scope+"dependencies") {
			packages, _ := value.(table)
			for name, details := range packages {
				d.addConda(name + " " + specifierOf(details))
			}
		}
		d.addPackageTables(dir, document, scope+"pypi-dependencies")
	}
}

// parseCondaLock reads lines, not YAML: tools write these files in one layout, and they run to megabytes.
func parseCondaLock(d *declaration, _, text string) bool {
	found, last := false, ""
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimLeft(line, " -"), ":")
		if value = strings.Trim(value, " \n\"'"); key == "name" || key == "conda" && strings.Contains(value, "://") {
			if !strings.HasPrefix(value, "_") && !strings.Contains(value, "/_") { // conda's own markers
				d.addConda(value)
			}
			found, last = true, value
		} else if key == "version" && last != "" {
			d.pin(last, value)
			last = ""
		}
	}
	return found
}
