package project

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/textfile"
)

// The languages whose packages a file may declare.
const (
	python = "python"
	rlang  = "r"
	julia  = "julia"
)

const (
	maxDeclarationBytes = 8 << 20
	maxIncludes         = 64
)

// declaration is what one environment file says, with all that it includes.
type declaration struct {
	packages map[string][]string // by language; a key means that the file declares that language's packages
	open     map[string]bool     // by language: there may be packages that it does not name
	roots    []string            // folders that are installed as packages
	ceilings map[string]Version  // by pinKey

	project *Project
	read    map[string]bool
}

func newDeclaration(p *Project) *declaration {
	return &declaration{packages: map[string][]string{}, open: map[string]bool{}, ceilings: map[string]Version{}, project: p, read: map[string]bool{}}
}

func (p *Project) declaration(name string) *declaration {
	return p.declared.get(name, func() *declaration {
		d := newDeclaration(p)
		d.readFile(name)
		return d
	})
}

// A parser reads the text of a file in dir, and reports whether it understood it.
type parser func(d *declaration, dir, text string) bool

func (d *declaration) readFile(name string) {
	switch base := path.Base(name); base {
	case "pixi.toml":
		d.parse(name, parsePixi, python, rlang)
	case "pixi.lock", "conda-lock.yml":
		d.parse(name, parseCondaLock, python, rlang)
	case "pyproject.toml":
		d.parse(name, parsePyproject, python)
	case "setup.py":
		d.parse(name, parseSetupScript, python)
	case "setup.cfg":
		d.parse(name, parseSetupConfig, python)
	case "Pipfile":
		d.parse(name, parsePipfile, python)
	case "Pipfile.lock":
		d.parse(name, parsePipfileLock, python)
	case "poetry.lock", "uv.lock", "pylock.toml":
		d.parse(name, parsePythonLock, python)
	case "renv.lock":
		d.parse(name, parseRenvLock, rlang)
	case "DESCRIPTION":
		d.parse(name, parseDescription, rlang)
	case "install.R":
		d.parse(name, parseInstallScript, rlang)
	case "Project.toml":
		d.parse(name, parseJuliaProject, julia)
	case "Manifest.toml":
		// Only a project's direct dependencies can be loaded.
		if !d.project.isRegular(path.Join(path.Dir(name), "Project.toml")) {
			d.parse(name, parseJuliaManifest, julia)
		}
	case "Dockerfile":
		d.parse(name, parseDockerfile, python, rlang, julia)
	case ".python-version":
		d.parse(name, parsePythonVersion)
	case ".nvmrc":
	default:
		if isYAML(base) {
			d.parse(name, parseCondaEnvironment, python, rlang)
			return
		}
		d.parse(name, parseRequirements, python)
	}
}

// parse reads a file once. If that fails, nothing is known of the languages that it may be about.
func (d *declaration) parse(name string, parse parser, languages ...string) {
	if d.read[name] {
		return
	}
	d.read[name] = true
	if text, ok := d.text(name); !ok || !parse(d, path.Dir(name), text) {
		d.leaveOpen(languages...)
	}
}

func (d *declaration) text(name string) (string, bool) {
	if len(d.read) > maxIncludes || !fs.ValidPath(name) || !d.project.isRegular(name) {
		return "", false
	}
	file, err := d.project.files.Open(name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxDeclarationBytes+1))
	if err != nil || len(data) > maxDeclarationBytes {
		return "", false
	}
	data, _, err = textfile.Decode(data)
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), err == nil
}

// add declares packages. With no names, it still notes that the file lists that language's.
func (d *declaration) add(language string, names ...string) {
	d.packages[language] = append(d.packages[language], names...)
}

func (d *declaration) leaveOpen(languages ...string) {
	for _, language := range languages {
		d.open[language] = true
	}
}

// addLocalPackage follows a requirement that is a folder.
func (d *declaration) addLocalPackage(dir, relative string) {
	target := path.Join(dir, strings.ReplaceAll(relative, `\`, "/"))
	if slices.Contains(d.roots, target) {
		return
	}
	understood := false
	if fs.ValidPath(target) && !path.IsAbs(relative) && len(d.roots) < maxIncludes {
		d.roots = append(d.roots, target)
		for _, name := range []string{"pyproject.toml", "setup.py", "setup.cfg"} {
			if name = path.Join(target, name); d.project.isRegular(name) {
				understood = true
				d.readFile(name)
			}
		}
	}
	if !understood {
		d.leaveOpen(python)
	}
}
