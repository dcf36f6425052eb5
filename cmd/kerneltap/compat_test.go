package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerneltap/kerneltap/internal/dev/compat"
)

func wholeTree() *cobra.Command {
	root := (&app{}).rootCommand()
	root.InitDefaultCompletionCmd()
	return root
}

// TestFrozenCommands covers the hidden commands too: kernelspecs and older processes run them.
func TestFrozenCommands(t *testing.T) {
	var lines []string
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		path := command.CommandPath()
		lines = append(lines, path)
		for count := range 4 {
			if command.Runnable() && command.ValidateArgs(slices.Repeat([]string{"x"}, count)) == nil {
				lines = append(lines, fmt.Sprintf("%s takes %d argument(s)", path, count))
			}
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			name, kind := path+" --"+flag.Name, flag.Value.Type()
			if words, ok := flag.Value.(*choice); ok {
				kind = "choice"
				for _, word := range words.allowed {
					lines = append(lines, name+"="+word)
				}
			}
			if flag.Shorthand != "" {
				lines = append(lines, name+" is -"+flag.Shorthand)
			}
			lines = append(lines, fmt.Sprintf("%s %s, default %q", name, kind, flag.DefValue))
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(wholeTree())
	compat.Require(t, "commands.txt", lines)
}

func TestCommandsPage(t *testing.T) {
	root := wholeTree()
	page := "Every command takes:\n\n" + describeFlags(root)
	for _, group := range root.Groups() {
		page += "\n### " + strings.TrimSuffix(group.Title, ":") + "\n"
		for _, command := range root.Commands() {
			if command.GroupID == group.ID && !command.Hidden {
				page += describeCommand(command)
			}
		}
	}
	for _, command := range root.Commands() {
		if command.GroupID == "" && !command.Hidden {
			page += describeCommand(command)
		}
	}
	compat.RequireSection(t, "commands.md", "commands", page)
}

func describeCommand(command *cobra.Command) string {
	text := fmt.Sprintf("\n**`%s`**: %s.", command.Use, command.Short)
	if tool := command.Annotations[toolAnnotation]; tool != "" {
		text += fmt.Sprintf(" Calls `%s`.", tool)
	}
	var shared []string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if isToldElsewhere(flag) {
			shared = append(shared, "`--"+flag.Name+"`")
		}
	})
	if len(shared) > 0 {
		text += " Takes " + strings.Join(shared, ", ") + "."
	}
	return strings.TrimRight(text+"\n\n"+describeFlags(command), "\n") + "\n"
}

func isToldElsewhere(flag *pflag.Flag) bool {
	return flag.Name == "json" || flag.Annotations[toolAnnotation] != nil
}

func describeFlags(command *cobra.Command) (text string) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if isToldElsewhere(flag) || flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		if _, isChoice := flag.Value.(*choice); !isChoice {
			value = strings.ToUpper(value)
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
			usage += " (default: `" + flag.DefValue + "`)"
		}
		text += fmt.Sprintf("- `%s`: %s\n", strings.TrimSpace("--"+flag.Name+" "+value), usage)
	})
	return text
}
