package tools

import (
	"context"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// GetEnvironment describes a kernel's process and packages.
var GetEnvironment = liveTool[environmentArguments]{
	Tool: Tool{
		Name: "get_environment", Title: "Describe the environment", ReadOnly: true,
		Description: "Show the kernel's language, interpreter, directory, memory, and imported packages with versions.",
	},
	run: getEnvironment,
}.define()

type environmentArguments struct {
	Filter string `json:"filter" help:"Search installed packages by part of a name, or a glob"`
}

const packageListChars = 10_000

func getEnvironment(ctx context.Context, s *Session, target *kernel.Kernel, arguments environmentArguments) (Result, error) {
	environment, err := s.environment(ctx, target, inspect.EnvironmentRequest{Filter: arguments.Filter})
	if err != nil {
		return Result{}, err
	}
	text := answered(target, environment.Answer)
	text.linef("Language: %s %s", environment.Language, environment.Version)
	text.linef("Interpreter: %s\nDirectory: %s", environment.Interpreter, environment.Directory)
	if environment.MemoryBytes > 0 {
		text.line("Memory: " + byteSize(environment.MemoryBytes))
	}
	packages := make([]string, len(environment.Packages))
	for i, p := range environment.Packages {
		packages[i] = p.Name + " " + p.Version
	}
	list := joinUpTo(packages, len(packages), packageListChars)
	if list == "" {
		list = "none"
	}
	if arguments.Filter == "" {
		text.line("Imported packages: " + list)
	} else {
		text.linef("Installed packages matching %q: %s", arguments.Filter, list)
	}
	if environment.Incomplete {
		text.line("Time ran out before all packages were found. Try again, or narrow the filter.")
	}
	return Result{Text: text.String(), Data: environment}, nil
}
