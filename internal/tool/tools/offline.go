package tools

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// offlineTool is a Tool that works on saved notebooks, with arguments of type A.
type offlineTool[A any] struct {
	Tool
	run func(s *Session, opener *nbfile.Opener, arguments A) (Result, error)
}

func (o offlineTool[A]) define() *Tool {
	tool := o.Tool
	tool.Parameters, tool.offline = parametersOf[A](), true
	all = append(all, &tool)
	tool.run = func(_ context.Context, c *call) (Result, error) {
		s, arguments := c.Session, c.arguments
		decoded, err := decodeArguments[A](tool.Parameters, arguments)
		if err == nil {
			err = c.refuseIfForbidden()
		}
		if err == nil {
			err = c.authorize(c.consentToArguments())
		}
		if err != nil {
			return Result{}, err
		}
		open := nbfile.InWorkspace
		if s.audience == Person {
			open = func(config settings.Settings) (*nbfile.Opener, error) { return nbfile.Anywhere(config) }
		} else if arguments["path"] != nil && s.settings.WorkspaceTooWide() {
			return Result{}, fault.New(fault.PathEscape, "%s", s.NoTargetAdvice())
		}
		opener, err := open(s.settings)
		if err != nil {
			return Result{}, err
		}
		defer opener.Close()
		return o.run(s, opener, decoded)
	}
	return &tool
}

func requireOne(first, second string, hasFirst, hasSecond bool) error {
	if hasFirst == hasSecond {
		return fault.New(fault.InvalidInput, "Pass exactly one of %s and %s.", first, second)
	}
	return nil
}
