package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// findInstalls sets n.Installs.
func findInstalls(n *Notebook) {
	for i := range n.Code {
		cell := &n.Code[i]
		installs := installsOf(&cell.Facts, 0)
		if code, ok := embeddedR(cell); ok {
			installs = append(installs, installsOf(&code, 0)...)
		}
		slices.SortStableFunc(installs, func(a, b Install) int { return cmp.Compare(a.Line, b.Line) })
		for _, install := range installs {
			install.Cell = cell.Number
			install.Command = strings.Join(strings.Fields(strings.ReplaceAll(install.Command, "\\\n", " ")), " ")
			n.Installs = append(n.Installs, install)
		}
	}
}

// installsOf returns the installs in some code, which is depth interpreters away from the cell.
func installsOf(code *facts.Cell, depth int) []Install {
	var installs []Install
	for _, command := range commandsOf(code) {
		if install, ok := installByCommand(command.Words, depth); ok {
			install.Command, install.Line = command.Text, command.Line
			installs = append(installs, install)
		}
	}
	for i := range code.Calls {
		call := &code.Calls[i]
		if install, ok := installByCall(code.Language, call); ok {
			install.Command, install.Line = installCallText(call), call.Line
			installs = append(installs, install)
		}
	}
	return installs
}

func installByCall(language string, call *facts.Call) (Install, bool) {
	var install Install
	if !strings.Contains(call.Name, "nstall") && !strings.HasPrefix(call.Name, "pip.") && language == "python" {
		return install, false
	}
	several := false
	switch language + " " + call.Name {
	case "python pip.main", "python pip._internal.main", "python pip._internal.cli.main.main":
		if len(call.Arguments) == 0 {
			return install, false
		}
		return installByCommand(append([]string{"pip"}, literalWords(call.Arguments[0])...), 0)
	case "python micropip.install", "python piplite.install", "python dbutils.library.installPyPI",
		"julia Pkg.add", "julia Pkg.develop", "julia Pkg.clone", "julia Conda.add", "julia CondaPkg.add",
		"r BiocManager.install", "r renv.install", "r pak.pak", "r devtools.install":
	case "r p_install", "r pacman.p_install":
		several = true
	default:
		if language != "r" || !installsRPackages(call.Name) {
			return install, false
		}
	}
	for i, argument := range call.Arguments {
		if argument.Keyword == "" && (i == 0 || several) || wordListed(" pkgs pkg package packages repo name url path requirements ", argument.Keyword) {
			for _, word := range literalWords(argument) {
				install.addPackage(word)
			}
		}
	}
	install.Open = install.Open || len(install.Packages) == 0
	return install, true
}

func installsRPackages(function string) bool {
	if strings.HasSuffix(function, ".install.packages") || function == "install.packages" {
		return true
	}
	switch functionName(function) {
	case "install_github", "install_gitlab", "install_bitbucket", "install_git", "install_url", "install_local", "install_version",
		"install_cran", "install_bioc", "install_dev", "pkg_install", "biocLite", "py_install", "conda_install",
		"virtualenv_install", "install_keras", "install_tensorflow", "install_torch":
		return true
	}
	return false
}

// installCallText writes a call out again, in the same way for every language.
func installCallText(call *facts.Call) string {
	name := call.Name
	if owner, function, _ := strings.Cut(name, "."); wordListed(" utils BiocManager BiocInstaller renv pak devtools remotes pacman reticulate keras tensorflow torch ", owner) {
		name = owner + "::" + function
	}
	arguments := make([]string, len(call.Arguments))
	for i, argument := range call.Arguments {
		arguments[i] = argument.Text
		if argument.Kind == facts.Text || argument.Kind == facts.Template {
			arguments[i] = `"` + argument.Text + `"`
		}
		if argument.Keyword != "" {
			arguments[i] = argument.Keyword + "=" + arguments[i]
		}
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}

// addPackage records the package that a requirement names. What a file, an address or a variable holds is not known.
func (i *Install) addPackage(requirement string) {
	name := strings.TrimSpace(requirement)
	if _, after, ok := strings.Cut(name, "::"); ok { // a channel or a source
		name = after
	}
	i.requirements = append(i.requirements, name)
	end := strings.IndexAny(name, "=<>!~[;@ (#")
	if end < 0 {
		end = len(name)
	}
	located := strings.ContainsAny(name[:end], `/\`) || strings.HasPrefix(name, "git+") || strings.HasPrefix(name, ".")
	if _, egg, ok := strings.Cut(name, "#egg="); ok {
		name, _, _ = strings.Cut(egg, "&")
	} else if name = name[:end]; located {
		name = strings.TrimRight(name, "/")
		name = strings.TrimSuffix(strings.TrimSuffix(name[strings.LastIndexAny(name, `/\`)+1:], ".git"), ".jl")
	}
	archive := strings.HasSuffix(name, ".whl") || strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".zip")
	unknown := name == "" || name[0] == '.' || archive || wordHasHole(name) || strings.ContainsAny(name, "*+")
	if !unknown {
		i.Packages = append(i.Packages, name)
	}
	i.Open = i.Open || located || unknown
}
