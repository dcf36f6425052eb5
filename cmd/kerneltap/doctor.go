package main

import (
	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/setup/doctor"
)

var _ = register((*app).doctorCommand)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, kernels and host entries, and say how to fix each problem",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			report := doctor.Examine(command.Context(), a.options)
			if a.json {
				err = a.printJSON(report)
			} else {
				err = a.println(report.Text())
			}
			if err == nil && len(report.Problems) > 0 {
				return exitStatus(exitFindings)
			}
			return err
		},
	}
	a.addJSONFlag(command)
	return command
}
