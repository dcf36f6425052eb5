package live

import (
	"context"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// GetEnvironment describes a kernel's process and packages.
var GetEnvironment = tool.Define(tool.Definition[environmentArguments, Environment]{
	Spec: tool.Spec{
		Name: "get_environment", Title: "Describe the environment", Effect: tool.Reads, Kernel: tool.NeedsKernel,
		Description: "Show the kernel's language, interpreter, directory, memory, and the packages that the user imported, with versions.",
	},
	Run: getEnvironment,
})

type environmentArguments struct {
	Filter string `json:"filter" help:"Search installed packages by part of a name, or a glob"`
}

const packageListChars = 10_000

// Environment is what GetEnvironment returns.
type Environment struct {
	inspect.Environment
	Age    Age    `json:"-"`
	Filter string `json:"-"`
}

func getEnvironment(ctx context.Context, c *tool.Call, arguments environmentArguments) (Environment, error) {
	environment, err := c.Kernel.Environment(ctx, inspect.EnvironmentRequest{Filter: arguments.Filter})
	return Environment{environment, ageOf(c, environment.Answer), arguments.Filter}, err
}

// Text lists the user's own imports and the kernel, as many as fit.
func (e Environment) Text(tool.Audience) string {
	environment, text := e.Environment, e.Age.begin()
	text.Linef("Language: %s %s", environment.Language, environment.Version)
	text.Linef("Interpreter: %s\nDirectory: %s", environment.Interpreter, environment.Directory)
	if environment.MemoryBytes > 0 {
		text.Line("Memory: " + page.ByteSize(environment.MemoryBytes))
	}
	var packages []string
	others := 0
	for _, p := range environment.Packages {
		if p.Direct || p.Name == "ipykernel" || e.Filter != "" || environment.Language != "python" {
			packages = append(packages, p.Name+" "+p.Version)
		} else {
			others++
		}
	}
	list := page.JoinUpTo(packages, len(packages), packageListChars)
	if list == "" {
		list = "none"
	}
	if e.Filter == "" {
		text.Line("Imported packages: " + list)
	} else {
		text.Linef("Installed packages matching %q: %s", e.Filter, list)
	}
	if others > 0 {
		text.Linef("These loaded %d more. A filter finds any installed package.", others)
	}
	if environment.Incomplete {
		text.Line("Time ran out before all packages were found. Try again, or narrow the filter.")
	}
	return text.String()
}
