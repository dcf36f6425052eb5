package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// GetStack shows the running cell's frames, or the last error's.
var GetStack = liveTool[stackArguments]{
	Tool: Tool{
		Name: "get_stack", Title: "Show the stack", ReadOnly: true,
		Description: "Show where the running cell is now, or else the frames of the last error, with local variables. Pauses nothing.",
	},
	run: getStack,
}.define()

type stackArguments struct {
	Frame *int `json:"frame" help:"Frame whose locals to list in full; default: the innermost of the user's code"`
}

func getStack(ctx context.Context, s *Session, target *kernel.Kernel, arguments stackArguments) (Result, error) {
	stack, err := s.stack(ctx, target, inspect.StackRequest{Frame: arguments.Frame})
	if err != nil {
		return Result{}, err
	}
	text := answered(target, stack.Answer)
	switch {
	case stack.Error != "":
		text.line("Last error: " + stack.Error)
	case len(stack.Frames) > 0:
		text.line("A cell is running, innermost call last:")
	case stack.CellRunning:
		text.line("A cell is starting or ending, and none of its code is on the stack. Try again.")
	default:
		text.line("No cell is running, and the kernel holds no error.")
	}
	if shown := text.fill(len(stack.Frames), func(i int) string { return frameText(stack.Frames, i) }); shown < len(stack.Frames) {
		text.linef("... and %s: pass %s for one.", termtext.Count(len(stack.Frames)-shown, "more frame"), s.hint("frame", "N"))
	}
	for i, frame := range stack.Frames {
		chosen := arguments.Frame != nil && *arguments.Frame == frame.Number
		// Of a recursion, the innermost call stands for the others.
		recurs := slices.ContainsFunc(stack.Frames[i+1:], func(inner inspect.Frame) bool {
			return inner.Function == frame.Function && inner.File == frame.File
		})
		if chosen || !recurs {
			writeLocals(text, frame)
		}
	}
	return Result{Text: text.String(), Data: stack}, nil
}

func frameText(frames []inspect.Frame, i int) string {
	var text strings.Builder
	frame := frames[i]
	if i > 0 && frame.Number > frames[i-1].Number+1 {
		fmt.Fprintf(&text, "... %s left out\n", termtext.Count(frame.Number-frames[i-1].Number-1, "frame"))
	}
	fmt.Fprintf(&text, "#%d %s line %d, in %s", frame.Number, libraryPath(frame.File), frame.Line, frame.Function)
	if frame.Source != "" {
		text.WriteString(": " + frame.Source)
	}
	return text.String()
}

func writeLocals(text *page, frame inspect.Frame) {
	if len(frame.Locals) == 0 {
		return
	}
	text.linef("Locals of #%d:", frame.Number)
	shown := text.fill(len(frame.Locals), func(i int) string { return "  " + listed(frame.Locals[i]).String() })
	if more := len(frame.Locals) - shown + frame.OmittedLocals; more > 0 {
		text.linef("  ... and %d more: inspect one by its name and this frame.", more)
	}
}
