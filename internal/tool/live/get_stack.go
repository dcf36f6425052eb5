package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// GetStack shows the running cell's frames, or the last error's.
var GetStack = tool.Define(tool.Definition[stackArguments, Stack]{
	Spec: tool.Spec{
		Name: "get_stack", Title: "Show the stack", Effect: tool.Reads, Kernel: tool.NeedsKernel,
		Description: "Show where the running cell is now, or else the frames of the last error, with local variables. Pauses nothing.",
	},
	Run: getStack,
})

type stackArguments struct {
	Frame *int `json:"frame" help:"Frame whose locals to list in full; default: the innermost of the user's code"`
}

// Stack is what GetStack returns.
type Stack struct {
	inspect.Stack
	Age    Age  `json:"-"`
	Chosen *int `json:"-"` // the frame that was asked for
}

func getStack(ctx context.Context, c *tool.Call, arguments stackArguments) (Stack, error) {
	stack, err := c.Kernel.Stack(ctx, inspect.StackRequest{Frame: arguments.Frame})
	return Stack{stack, ageOf(c, stack.Answer), arguments.Frame}, err
}

// Text gives the frames, and then their locals.
func (s Stack) Text(to tool.Audience) string {
	stack, text := s.Stack, s.Age.begin()
	switch {
	case stack.Error != "":
		text.Line("Last error: " + stack.Error)
	case len(stack.Frames) > 0:
		text.Line("A cell is running, innermost call last:")
	case stack.CellRunning:
		text.Line("A cell is starting or ending, and none of its code is on the stack. Try again.")
	default:
		text.Line("No cell is running, and the kernel holds no error.")
	}
	if shown := text.Fill(len(stack.Frames), func(i int) string { return frameText(stack.Frames, i) }); shown < len(stack.Frames) {
		text.Linef("... and %s: pass %s for one.", termtext.Count(len(stack.Frames)-shown, "more frame"), to.Hint("frame", "N"))
	}
	for i, frame := range stack.Frames {
		chosen := s.Chosen != nil && *s.Chosen == frame.Number
		// Of a recursion, the innermost call stands for the others.
		recurs := slices.ContainsFunc(stack.Frames[i+1:], func(inner inspect.Frame) bool {
			return inner.Function == frame.Function && inner.File == frame.File
		})
		if chosen || !recurs {
			writeLocals(text, frame)
		}
	}
	return text.String()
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

func writeLocals(text *page.Builder, frame inspect.Frame) {
	if len(frame.Locals) == 0 {
		return
	}
	text.Linef("Locals of #%d:", frame.Number)
	shown := text.Fill(len(frame.Locals), func(i int) string { return "  " + listed(frame.Locals[i]).String() })
	if more := len(frame.Locals) - shown + frame.OmittedLocals; more > 0 {
		text.Linef("  ... and %d more: inspect one by its name and this frame.", more)
	}
}
