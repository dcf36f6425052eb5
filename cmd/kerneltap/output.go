package main

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/tool"
)

func (a *app) addJSONFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.json, "json", false, "print JSON")
}

func (a *app) printJSON(value any) error {
	return writeJSON(a.stdout, value)
}

// writeJSON writes one line, so that a stream of values can be read line by line.
func writeJSON(out io.Writer, value any) error {
	if err := json.MarshalWrite(out, value, tool.JSONOptions); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out)
	return err
}

func (a *app) println(text string) error {
	_, err := fmt.Fprintln(a.stdout, text)
	return err
}

// printResult prints a tool's answer, or turns its failure into the command's.
func (a *app) printResult(result tool.Result) error {
	switch {
	case a.json && result.Err != nil:
		_ = a.printJSON(result.Envelope())
		return exitStatus(exitError)
	case a.json:
		return a.printJSON(result.Envelope())
	case result.Err != nil:
		return result.Err
	}
	return a.println(result.Text)
}
