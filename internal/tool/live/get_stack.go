package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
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
	Frame  *int    `json:"frame" help:"Frame whose locals to list in full; default: the innermost of the user's code"`
	Sample float64 `json:"sample_seconds" max:"30" help:"Instead, watch this long for which lines take the time"`
}

// Stack is what GetStack returns.
type Stack struct {
	inspect.Stack
	Profile *kernel.Profile `json:"profile,omitempty"`
	Age     Age             `json:"-"`
	Chosen  *int            `json:"-"` // the frame that was asked for
}

func getStack(ctx context.Context, c *tool.Call, arguments stackArguments) (Stack, error) {
	var profile *kernel.Profile
	if arguments.Sample > 0 {
		var cancel context.CancelFunc
		ctx, cancel = c.Extend(tool.ReadTimeout + time.Duration(arguments.Sample*float64(time.Second)))
		defer cancel()
		sampled, answer, err := c.Kernel.Sample(ctx, arguments.Sample)
		if profile = &sampled; err != nil || sampled.Samples > 0 && arguments.Frame == nil {
			return Stack{Stack: inspect.Stack{Answer: answer}, Profile: profile}, err
		}
	}
	stack, err := c.Kernel.Stack(ctx, inspect.StackRequest{Frame: arguments.Frame})
	return Stack{stack, profile, ageOf(c, stack.Answer), arguments.Frame}, err
}

// Text gives the frames and their locals, and then those of each cause.
func (s Stack) Text(to tool.Audience) string {
	stack, text := s.Stack, s.Age.begin()
	if s.Profile != nil {
		if writeProfile(text, *s.Profile); s.Profile.Samples > 0 && s.Chosen == nil {
			return text.String()
		}
	}
	switch {
	case stack.Error != "":
		text.Line("Last error: " + stack.Error)
		if since := sinceError(stack); since != "" {
			text.Line(since)
		}
	case len(stack.Frames) > 0:
		text.Line("A cell is running, innermost call last:")
	case stack.CellRunning:
		text.Line("A cell is starting or ending, and none of its code is on the stack. Try again.")
	default:
		text.Line("No cell is running, and the kernel holds no error.")
	}
	s.writeFrames(text, to, stack.Frames)
	all, omitted := slices.Clone(stack.Frames), stack.OmittedCauses
	for _, cause := range stack.Causes {
		if text.Fill(1, func(int) string { return causeTitle(cause, len(stack.Causes) > 1) }) == 0 {
			omitted++
			continue
		}
		s.writeFrames(text, to, cause.Frames)
		all = append(all, cause.Frames...)
	}
	if omitted > 0 {
		text.Linef("... and %s behind these.", termtext.Count(omitted, "more error"))
	}
	if s.Chosen == nil && slices.ContainsFunc(all, func(f inspect.Frame) bool { return len(f.Locals) == 0 && f.OmittedLocals > 0 && f.Note == "" }) {
		text.Linef("For another frame's locals, pass %s.", to.Hint("frame", "N"))
	}
	return text.String()
}

// sinceError keeps an old error from passing for the present state.
func sinceError(stack inspect.Stack) string {
	switch {
	case stack.SucceededCount > 0:
		return fmt.Sprintf("It was raised in In[%d]. That cell has since succeeded, as In[%d].", stack.ErrorCount, stack.SucceededCount)
	case stack.CellsSince > 0:
		return fmt.Sprintf("It was raised in In[%d], and %s ran after it.", stack.ErrorCount, termtext.Count(stack.CellsSince, "cell"))
	case stack.ErrorCount > 0 && len(stack.Frames) == 0:
		return fmt.Sprintf("It was raised in In[%d].", stack.ErrorCount)
	}
	return ""
}

func causeTitle(cause inspect.Cause, numbered bool) string {
	subject, label := "The last error", ""
	if cause.Of > 0 {
		subject = fmt.Sprint("Error ", cause.Of)
	}
	if numbered {
		label = fmt.Sprint(" error ", cause.Number)
	}
	return fmt.Sprintf("%s %s%s: %s", subject, relations[cause.Relation], label, cause.Error)
}

const relationCause, relationContext, relationMember = "cause", "context", "member"

var relations = map[string]string{relationCause: "was caused by", relationContext: "was raised while handling", relationMember: "is a group that holds"}

func (s Stack) writeFrames(text *page.Builder, to tool.Audience, frames []inspect.Frame) {
	if shown := text.Fill(len(frames), func(i int) string { return frameText(frames, i) }); shown < len(frames) {
		text.Linef("... and %s: pass %s for one.", termtext.Count(len(frames)-shown, "more frame"), to.Hint("frame", "N"))
	}
	for i, frame := range frames {
		chosen := s.Chosen != nil && *s.Chosen == frame.Number
		// Of a recursion, the innermost call stands for the others.
		recurs := slices.ContainsFunc(frames[i+1:], func(inner inspect.Frame) bool {
			return inner.Function == frame.Function && inner.File == frame.File
		})
		if chosen || !recurs {
			writeLocals(text, frame)
		}
	}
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
	if frame.Note != "" {
		text.Linef("The locals of #%d are not read: %s.", frame.Number, frame.Note)
	}
	if len(frame.Locals) == 0 {
		return
	}
	text.Linef("Locals of #%d:", frame.Number)
	shown := text.Fill(len(frame.Locals), func(i int) string { return "  " + listed(frame.Locals[i]).String() })
	if more := len(frame.Locals) - shown + frame.OmittedLocals; more > 0 {
		text.Linef("  ... and %d more: inspect one by its name and this frame.", more)
	}
}
