package project

import (
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// bareImages hold a system or a language, and no packages that a notebook would import.
var bareImages = []string{
	"python", "ubuntu", "debian", "alpine", "fedora", "rockylinux", "amazonlinux", "buildpack-deps", "scratch", "node",
	"cuda", "uv", "pixi", "miniconda", "miniconda3", "miniforge3", "mambaforge", "micromamba", "base-notebook",
	"minimal-notebook", "r-base", "r-ver", "rstudio", "julia",
}

func parseDockerfile(d *declaration, dir, text string) bool {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
			lines.WriteString(line + "\n")
		}
	}
	stages := map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(lines.String(), "\\\n", " ")) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch strings.ToUpper(words[0]) {
		case "FROM":
			words = slices.DeleteFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, "--") })
			if len(words) > 0 {
				image, tag, _ := strings.Cut(path.Base(words[0]), ":")
				d.pin(image, tag) // as in python:3.9-slim and tensorflow/tensorflow:1.15.5
			}
			if len(words) == 0 || !stages[words[0]] && !slices.Contains(bareImages, leadingName(path.Base(words[0]))) {
				return false
			}
			stages[words[len(words)-1]] = true
		case "RUN":
			if strings.Contains(line, "<<") || words[1][0] == '[' {
				return false // a here-document, or the JSON form
			}
			commands, _ := shell.Commands(line[len("RUN"):], 1)
			for _, command := range commands {
				d.addCommand(dir, command.Words)
			}
		}
	}
	return true
}

// addCommand declares what a command in an image's build installs.
func (d *declaration) addCommand(dir string, words []string) {
	for i, word := range words {
		arguments := words[i+1:]
		switch program := strings.TrimRight(path.Base(word), "0123456789."); program {
		case "pip", "uv", "poetry":
			d.addPipArguments(dir, after(arguments, "install", "add", "sync"))
		case "conda", "mamba", "micromamba":
			d.addCondaArguments(dir, after(arguments, "install", "create", "update"))
		case "apt", "apt-get", "apk", "dnf", "yum":
			d.addSystemPackages(after(arguments, "install", "add"))
		case "R", "Rscript":
			if script := after(arguments, "-e"); len(script) != 1 || !parseInstallScript(d, dir, script[0]) {
				d.leaveOpen(rlang)
			}
		case "install2.r", "install.r", "installGithub.r", "installBioc.r":
			for _, argument := range arguments {
				d.add(rlang, path.Base(argument))
			}
		case "julia":
			d.leaveOpen(julia)
		default:
			if program == "make" || path.Ext(program) == ".sh" {
				d.leaveOpen(python, rlang, julia)
			}
			continue
		}
		return
	}
}

// after returns the words that follow the first of some markers.
func after(words []string, markers ...string) []string {
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(markers, word) }); i >= 0 {
		return words[i+1:]
	}
	return nil
}

func (d *declaration) addPipArguments(dir string, arguments []string) {
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		switch option, value := splitOption(argument); {
		case option == "-r" || option == "--requirement":
			if value == "" && i+1 < len(arguments) {
				i++
				value = arguments[i]
			}
			d.includeRequirements(dir, d.copiedFrom(dir, value))
		case shell.IsRedirection(argument) || slices.Contains(pipValueOptions, argument):
			i++
		case option == "":
			d.addRequirement(dir, argument)
		}
	}
}

var pipValueOptions = []string{"-i", "--index-url", "--extra-index-url", "-f", "--find-links", "-c", "--constraint", "-t", "--target", "--prefix", "--python"}

// copiedFrom guesses which file beside the Dockerfile was copied to a path in the image.
func (d *declaration) copiedFrom(dir, name string) string {
	if d.project.isRegular(path.Join(dir, name)) {
		return strings.TrimPrefix(name, "/")
	}
	return path.Base(name)
}

func (d *declaration) addCondaArguments(dir string, arguments []string) {
	for i := 0; i < len(arguments); i++ {
		switch argument := arguments[i]; {
		case (argument == "-f" || argument == "--file") && i+1 < len(arguments):
			i++
			parse := parser(parseCondaEnvironment)
			if path.Ext(arguments[i]) == ".txt" {
				parse = parseRequirements
			}
			d.parse(path.Join(dir, d.copiedFrom(dir, arguments[i])), parse, python, rlang)
		case strings.HasPrefix(argument, "--file="):
			d.leaveOpen(python, rlang)
		case shell.IsRedirection(argument) || slices.Contains([]string{"-n", "--name", "-p", "--prefix", "-c", "--channel"}, argument):
			i++
		case !strings.HasPrefix(argument, "-"):
			d.addConda(argument)
		}
	}
}

func (d *declaration) addSystemPackages(names []string) {
	prefixes := map[string]string{"python3-": python, "py3-": python, "r-cran-": rlang, "r-bioc-": rlang}
	for _, name := range names {
		for prefix, language := range prefixes {
			if rest, ok := strings.CutPrefix(leadingName(name), prefix); ok && !slices.Contains([]string{"pip", "dev", "venv"}, rest) {
				d.add(language, rest)
			}
		}
	}
}
