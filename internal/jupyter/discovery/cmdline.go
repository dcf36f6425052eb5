package discovery

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
)

// command is what a command line says about kernels.
type command struct {
	// kind is the kernel that it mentions. A wrapper such as `uv run` mentions one too.
	kind string
	// isKernel says that the program is itself a kernel of that kind.
	isKernel bool
	// files are the possible connection files, as written.
	files []string
}

// maxFilesPerCommand keeps `jq . *.json` from costing a read for each of its arguments.
const maxFilesPerCommand = 4

// packagedLauncher is in the code by which our kernel.json runs the module named after it.
const packagedLauncher = "kerneltap._kernel"

// pythonKernels maps a module's or script's name to the kernel that it starts.
var pythonKernels = map[string]string{
	"ipykernel":                kinds.IPyKernel,
	"ipykernel_launcher":       kinds.IPyKernel,
	"ipykernel.kernelapp":      kinds.IPyKernel,
	"spyder_kernels.console":   kinds.IPyKernel,
	"colab_kernel_launcher":    kinds.IPyKernel,
	"positron_language_server": kinds.IPyKernel,
	"xpython_launcher":         kinds.XeusPython,
}

var (
	pythonProgram  = regexp.MustCompile(`^(python|pypy)[0-9.]*[dtw]?$`)
	ipythonProgram = regexp.MustCompile(`^ipython3?$`)
)

func parseCommand(args []string) command {
	// Our recorder and launcher name a kernel's file, and are not that kernel.
	if len(args) == 0 || len(args) > 1 && programName(args[0]) == "kerneltap" && (args[1] == "record" || args[1] == "launch") {
		return command{}
	}
	if kind, rest := kernelProgram(args); kind != "" {
		c := command{kind: kind, isKernel: true}
		if file := connectionFileArgument(kind, rest); file != "" {
			c.files = []string{file}
		}
		return c
	}
	var c command
	for _, arg := range args[1:] {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if arg = unquote(arg); strings.HasSuffix(arg, ".json") {
			c.files = append(c.files, arg)
		}
	}
	if len(c.files) == 0 || len(c.files) > maxFilesPerCommand {
		return command{}
	}
	for _, arg := range args {
		if kind := pythonKernels[programName(arg)]; kind != "" {
			c.kind = kind
		}
	}
	return c
}

// kernelProgram recognises a kernel's own command line, and returns the kernel's arguments.
func kernelProgram(args []string) (kind string, rest []string) {
	name, rest := programName(args[0]), args[1:]
	if pythonProgram.MatchString(name) {
		name, rest = pythonMain(rest)
		if kind := pythonKernels[name]; kind != "" {
			return kind, rest
		}
	}
	switch {
	case ipythonProgram.MatchString(name) && len(rest) > 0 && rest[0] == "kernel":
		return kinds.IPyKernel, rest[1:]
	case name == "xpython" && slices.Contains(rest, "-f"):
		return kinds.XeusPython, rest
	case (name == "r" || name == "rterm") && strings.Contains(strings.Join(rest, " "), "IRkernel::main"):
		return kinds.IRKernel, rest
	}
	return "", nil
}

// pythonMain skips an interpreter's options, and returns the name of its module or script.
func pythonMain(args []string) (name string, rest []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			return programName(arg), args[i+1:]
		}
		// Short options combine, and the first that takes a value ends them: -um, -Xdev, -mipykernel.
		at := strings.IndexAny(arg, "cmWX")
		if at < 0 || strings.HasPrefix(arg, "--") {
			continue
		}
		value := arg[at+1:]
		if value == "" && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch arg[at] {
		case 'm':
			return strings.ToLower(value), args[i+1:]
		case 'c':
			if strings.Contains(value, packagedLauncher) && i+1 < len(args) {
				return args[i+1], args[i+2:]
			}
			return "", nil
		}
	}
	return "", nil
}

func connectionFileArgument(kind string, args []string) string {
	for i, arg := range args {
		option, value, joined := strings.Cut(arg, "=")
		named := option == "-f" || option == "--f" || strings.HasSuffix(option, ".connection_file") || option == "--connection-file"
		switch {
		case named && joined:
			return unquote(value)
		case (named || kind == kinds.IRKernel && arg == "--args") && i+1 < len(args):
			return unquote(args[i+1])
		}
	}
	return ""
}

// programName is a path's last element, in lower case and without .exe or .py.
func programName(path string) string {
	name := strings.ToLower(unquote(path))
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".py")
}

// unquote drops the quotes that VS Code puts inside an argument: --f="/a b/kernel.json".
func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
		return s[1 : len(s)-1]
	}
	return s
}
