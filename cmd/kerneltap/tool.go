package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

var _ = register((*app).varsCommand, (*app).inspectCommand, (*app).stackCommand, (*app).envCommand)

// toolAnnotation marks a command or a flag that comes from a tool, for docs/commands.md.
const toolAnnotation = "tool"

// toolSpec describes a command that calls one tool. The tool's parameters become its
// flags, and a required one its argument.
type toolSpec struct {
	use, short string
	tool       *tool.Tool
	positional []string // optional parameters that the command needs as arguments
	without    []string // parameters that make no sense for a single call
	// run replaces calling the tool once and printing the answer.
	run func(ctx context.Context, session *tool.Session, arguments map[string]any) error
}

func (a *app) varsCommand() *cobra.Command {
	return a.toolCommand(toolSpec{use: "vars", short: "List a kernel's variables", tool: live.ListVariables, without: []string{"changed"}})
}

func (a *app) inspectCommand() *cobra.Command {
	return a.toolCommand(toolSpec{use: "inspect NAME", short: "Show one value in depth", tool: live.InspectVariable})
}

func (a *app) stackCommand() *cobra.Command {
	return a.toolCommand(toolSpec{use: "stack", short: "Show where the running cell is, or the last error's frames", tool: live.GetStack})
}

func (a *app) envCommand() *cobra.Command {
	return a.toolCommand(toolSpec{use: "env", short: "Show a kernel's interpreter, directory, memory and packages", tool: live.GetEnvironment})
}

func (a *app) toolCommand(spec toolSpec) *cobra.Command {
	command := &cobra.Command{Use: spec.use, Short: spec.short, Annotations: map[string]string{toolAnnotation: spec.tool.Name}}
	positional := spec.positional
	readers := map[string]func() any{}
	for _, parameter := range spec.tool.Parameters {
		if parameter.Required {
			positional = append(positional, parameter.Name)
		} else if !slices.Contains(spec.without, parameter.Name) && !slices.Contains(positional, parameter.Name) {
			readers[parameter.Name] = addFlag(command.Flags(), parameter)
			_ = command.Flags().SetAnnotation(flagName(parameter.Name), toolAnnotation, []string{spec.tool.Name}) // the flag exists
		}
	}
	a.addJSONFlag(command)
	command.Args = exactArguments(len(positional))
	_ = command.RegisterFlagCompletionFunc("kernel", completeKernel) // fails only if there is no such flag

	command.RunE = func(command *cobra.Command, args []string) error {
		arguments := map[string]any{}
		for i, name := range positional {
			arguments[name] = args[i]
		}
		for name, read := range readers {
			if command.Flags().Changed(flagName(name)) {
				arguments[name] = read()
			}
		}
		config, err := a.loadSettings()
		if err != nil {
			return err
		}
		registry, err := userRegistry(config)
		if err != nil {
			return err
		}
		defer registry.Close()
		if spec.run != nil {
			return spec.run(command.Context(), registry.NewSession(), arguments)
		}
		return a.printLive(registry.NewSession().Call(command.Context(), spec.tool, arguments))
	}
	return command
}

func userRegistry(config settings.Settings) (*tool.Registry, error) {
	return builtin.NewRegistry(settings.Fixed(config), catalog.Workspace(config.Workspace), tool.Options{Audience: tool.User})
}

// printLive names the kernel on stderr, which leaves stdout to the answer.
func (a *app) printLive(result tool.Result) error {
	if !a.json && result.Kernel != "" {
		_, _ = fmt.Fprintln(a.stderr, result.TargetsLine())
	}
	return a.printResult(result)
}

// flagName leaves out a unit, which the help gives.
func flagName(parameter string) string { return strings.TrimSuffix(parameter, "_seconds") }

// addFlag returns a function that reads the flag's value as JSON would give it.
func addFlag(flags *pflag.FlagSet, parameter tool.Parameter) func() any {
	name := flagName(parameter.Name)
	switch parameter.Type {
	case tool.TypeBoolean:
		value := flags.Bool(name, false, parameter.Help)
		return func() any { return *value }
	case tool.TypeInteger:
		value := flags.Int(name, 0, parameter.Help)
		return func() any { return float64(*value) }
	case tool.TypeNumber:
		value := flags.Float64(name, 0, parameter.Help)
		return func() any { return *value }
	case tool.TypeArray:
		values := flags.StringArray(name, nil, parameter.Help+"; repeat the flag for each")
		return func() any {
			items := make([]any, len(*values))
			for i, value := range *values {
				items[i] = value
			}
			return items
		}
	}
	value := flags.String(name, "", parameter.Help)
	return func() any { return *value }
}

func exactArguments(count int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("wrong number of arguments; usage: %s", command.UseLine())
		}
		return nil
	}
}
