package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/kernelspec"
)

var _ = register((*app).installKernelCommand)

func (a *app) installKernelCommand() *cobra.Command {
	var request kernelspec.Request
	var sysPrefix bool
	command := &cobra.Command{
		Use:   "install-kernel [SPEC]",
		Short: "Add a kernel to Jupyter's launcher that is recorded from its first cell",
		Long: "Add a kernel to Jupyter's launcher that is recorded from its first cell.\n\n" +
			"It wraps SPEC, a name from `jupyter kernelspec list` (default: python3), which stays as it is.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, names []string) (err error) {
			request.Source = "python3"
			if len(names) > 0 {
				request.Source = names[0]
			}
			if request.Binary, err = os.Executable(); err != nil {
				return err
			}
			jupyter := kernelspec.FindJupyter(command.Context(), filepath.Dir(request.Binary))
			if sysPrefix {
				if request.Prefix = jupyter.Prefix; request.Prefix == "" {
					return fault.New(fault.NotFound, "--sys-prefix found no Python with Jupyter; activate its environment, or use --prefix")
				}
			}
			installed, err := jupyter.Install(request)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "kernelspec": installed})
			}
			return a.println(termtext.Clean(fmt.Sprintf("Installed %q in %s.\nPick it in Jupyter's launcher; `jupyter kernelspec remove %s` removes it.",
				installed.DisplayName, installed.Dir, installed.Name)))
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Name, "name", "", "the new kernelspec's `name` (default: SPEC-kerneltap)")
	flags.StringVar(&request.DisplayName, "display-name", "", "the `text` in the launcher (default: SPEC's, with \"(kerneltap)\")")
	flags.Bool("user", false, "install for this user (the default)")
	flags.BoolVar(&sysPrefix, "sys-prefix", false, "install in Jupyter's Python environment")
	flags.StringVar(&request.Prefix, "prefix", "", "install under this `folder`'s share/jupyter")
	command.MarkFlagsMutuallyExclusive("user", "sys-prefix", "prefix")
	a.addJSONFlag(command)
	return command
}
