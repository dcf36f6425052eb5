package rules

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/julia"
	"github.com/kerneltap/kerneltap/internal/nb/lang/rlang"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// installer describes a package manager. Its lists are in the form that wordListed takes.
type installer struct {
	verbs  string // the subcommands that install
	groups string // the subcommands that may come before a verb
	valued string // the options whose value is the next word
	files  string // the options whose value is a file of requirements
	// restores is set when the verb alone only puts back what a lock file lists.
	restores bool
	// foreign is set when its packages are not a kernel's, so that no import can come from those it leaves unnamed.
	foreign bool
}

func installerOf(program string) (installer, bool) {
	switch program {
	case "pip", "uv", "pipx":
		return installer{
			verbs: " install add ", groups: " pip tool ", files: " -r --requirement --requirements ",
			valued: " -c --constraint -i --index-url --extra-index-url -f --find-links -t --target --prefix --root --src --proxy " +
				"--trusted-host --no-binary --only-binary --upgrade-strategy --platform --python-version --python -p --cache-dir " +
				"--progress-bar --timeout --default-timeout --retries --log --cert -C --config-settings --global-option --install-option " +
				"--use-feature --use-deprecated --root-user-action --index --index-strategy --group --extra --prerelease --torch-backend ",
		}, true
	case "conda", "mamba", "micromamba":
		return installer{
			verbs: " install create update upgrade ", groups: " env ", files: " -f --file ",
			valued: " -c --channel -n --name -p --prefix -r --root-prefix --solver --clone ",
		}, true
	case "poetry", "pipenv", "pdm", "pixi", "rye":
		return installer{verbs: " add install ", groups: " global ", valued: " -G --group --source ", files: " -r ", restores: true}, true
	case julia.PackageMode:
		return installer{verbs: " add dev develop "}, true
	case "apt", "apt-get", "aptitude", "yum", "dnf", "zypper", "apk", "brew", "snap", "choco", "winget", "gem", "cargo", "go", "tlmgr":
		return installer{verbs: " install reinstall add ", valued: " -o -t -c --version ", foreign: true}, true
	case "npm", "pnpm", "yarn":
		return installer{verbs: " install i add ", groups: " global ", valued: " --prefix --registry ", restores: true, foreign: true}, true
	case "jupyter":
		return installer{verbs: " install ", groups: " labextension ", foreign: true}, true
	}
	return installer{}, false
}

// installByCommand reports what a shell command installs, if anything.
func installByCommand(words []string, depth int) (Install, bool) {
	program, arguments := commandProgram(words)
	if slices.ContainsFunc(arguments, func(word string) bool { return word == "--help" || word == "-h" || word == "--dry-run" }) {
		return Install{}, false
	}
	switch program {
	case "bash", "sh", "zsh":
		return installByScript(arguments, " -c -lc -ec ", depth, func(script string) facts.Cell {
			commands, _ := shell.Commands(script, 1)
			return facts.Cell{Commands: commands}
		})
	case "R", "Rscript":
		if len(arguments) > 1 && arguments[0] == "CMD" && arguments[1] == "INSTALL" {
			return Install{Open: true}, true
		}
		return installByScript(arguments, " -e ", depth, rlang.Read)
	case "julia":
		return installByScript(arguments, " -e --eval ", depth, julia.Read)
	case "python":
		return Install{Open: true}, len(arguments) > 1 && strings.HasSuffix(arguments[0], "setup.py") &&
			(slices.Contains(arguments, "install") || slices.Contains(arguments, "develop"))
	case "dpkg":
		return Install{}, slices.Contains(arguments, "-i") || slices.Contains(arguments, "--install")
	case "easy_install":
		program, arguments = "pip", append([]string{"install"}, arguments...)
	}
	manager, ok := installerOf(program)
	if !ok {
		return Install{}, false
	}
	return manager.read(arguments)
}

// installByScript gathers the installs of the code that follows one of an interpreter's options.
func installByScript(arguments []string, options string, depth int, read func(string) facts.Cell) (all Install, found bool) {
	const maxDepth = 2
	for i := 1; i < len(arguments) && depth < maxDepth; i++ {
		if !wordListed(options, arguments[i-1]) {
			continue
		}
		code := read(arguments[i])
		for _, install := range installsOf(&code, depth+1) {
			all.Packages, all.Open, found = append(all.Packages, install.Packages...), all.Open || install.Open, true
			all.requirements, all.files = append(all.requirements, install.requirements...), append(all.files, install.files...)
		}
	}
	return all, found
}

func (m installer) read(arguments []string) (Install, bool) {
	var install Install
	if arguments = afterOptions(arguments, m.valued); len(arguments) > 0 && wordListed(m.groups, arguments[0]) {
		arguments = afterOptions(arguments[1:], m.valued)
	}
	if len(arguments) == 0 || !wordListed(m.verbs, arguments[0]) {
		return install, false
	}
	for i := 1; i < len(arguments); i++ {
		word := arguments[i]
		option, value, attached := strings.Cut(word, "=")
		switch {
		case !strings.HasPrefix(word, "-"):
			install.addPackage(word)
		case wordListed(m.valued, word):
			i++
		case wordListed(m.files, option), len(word) > 2 && strings.TrimLeft(word[1:], "qUvI") == "r":
			install.Open = true
			if !attached && i+1 < len(arguments) {
				i++
				value = arguments[i]
			}
			install.files = append(install.files, value)
		case strings.HasPrefix(word, "-r") && wordListed(m.files, "-r"):
			install.Open, install.files = true, append(install.files, word[2:])
		}
	}
	if len(install.Packages) == 0 && !install.Open {
		if m.restores || arguments[0] == "create" && !slices.Contains(arguments, "--clone") {
			return install, false
		}
		install.Open = true
	}
	if m.foreign {
		install.Open = false
		for i, name := range install.Packages {
			for _, prefix := range [...]string{"python3-", "python-", "r-cran-"} {
				name = strings.TrimPrefix(name, prefix)
			}
			install.Packages[i] = name
		}
	}
	return install, true
}
