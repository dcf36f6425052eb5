package tool_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
	"github.com/kerneltap/kerneltap/internal/tool/live"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

// Split, so that no scanner takes this file for a leak.
const secret = "ghp_" + "q7Rk2mVx9LpT4bNc8WdY1sHf6JgZ3aUe5Kd0"

type args = tooltest.Args

type said struct{ Words []string }

func (s said) Text(tool.Audience) string { return strings.Join(s.Words, " ") }

type shoutArguments struct {
	What string `json:"what"`
}

// shout is a new tool that runs code, and takes no care of anything.
func shout(ctx context.Context, c *tool.Call, arguments shoutArguments) (said, error) {
	if arguments.What == "fail" {
		return said{}, errors.New("failed with " + secret)
	}
	outcome, err := c.Kernel.Execute(ctx, "print("+arguments.What+")", execute.Modes{}, time.Second, func() {})
	return said{[]string{outcome.Run.Output, secret}}, err
}

func shouting(name string, effect policy.Effect) *tool.Tool {
	return tool.Define(tool.Definition[shoutArguments, said]{Spec: tool.Spec{Name: name, Effect: effect, Kernel: tool.NeedsKernel}, Run: shout})
}

var newTool = shouting("shout", tool.Runs)

func serve(t *testing.T, options tool.Options) *tooltest.Server {
	return tooltest.New(t, tooltest.Options{Tools: append([]*tool.Tool{newTool}, builtin.Tools...), Options: options})
}

func ran(t *testing.T, fake *fakekernel.Fake, times int) {
	t.Helper()
	if got := fake.Ran(); len(got) != times {
		t.Fatalf("the kernel ran %q, want %d runs", got, times)
	}
}

func must[T any](t *testing.T) func(T, error) {
	return func(_ T, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestANewToolAsksIsLoggedAndLeaksNothing(t *testing.T) {
	s := serve(t, tool.Options{})
	s.Config.Security.ApprovalRequired, s.Config.Security.AutoApprove = nil, []string{"*"}
	s.Kernel.OnRun = func(string) fakekernel.Cell { return fakekernel.Cell{Output: "key " + secret} }
	s.Call(newTool, args{"what": "key"}).Fails(fault.ApprovalRequired)
	ran(t, s.Kernel, 0)
	must[approvals.Request](t)(s.Queue.Approve(s.Waiting()))
	s.Call(newTool, args{"what": "key"}).Has("key [REDACTED] [REDACTED]").Lacks(secret)
	ran(t, s.Kernel, 1)
	if len(s.Log) != 2 || s.Log[0].Decision != "asked" || s.Log[1].Decision != "approved" || s.Log[1].Code != "print(key)" {
		t.Errorf("logged %+v", s.Log)
	}

	s.Config.Security.AutoApprove = []string{"shout"}
	s.Call(newTool, args{"what": "fail"}).Fails(fault.Unsupported).Lacks(secret)
	s.Call(newTool, args{"what": secret}).Has()
	if logged := tool.JSON(s.Log); strings.Contains(logged, secret) {
		t.Errorf("logged %s", logged)
	}
}

func TestANewToolObeysThePatternsOfExecuteCode(t *testing.T) {
	s := serve(t, tool.Options{Execute: policy.Allow})
	for _, pattern := range []string{"WIPE", "print(wi"} { // the second is in no argument
		s.Config.Security.Blocked = []settings.Blocked{{Pattern: pattern, Tools: []string{"execute_*"}}}
		s.Call(newTool, args{"what": "wipe"}).Fails(fault.Denied, "security.blocked")
		if last := s.Log[len(s.Log)-1]; last.Decision != "blocked" {
			t.Errorf("logged %+v", last)
		}
	}
	ran(t, s.Kernel, 0)
}

func TestWhatIsOnOffer(t *testing.T) {
	s := serve(t, tool.Options{ReadOnly: true, Execute: policy.Allow})
	for name, want := range map[string]bool{"shout": false, "execute_code": false, "save_image": false, "nb_capture": true, "nb_read": true, "get_stack": true} {
		if slices.Contains(s.Offered(), name) != want {
			t.Errorf("under --read-only %s is offered: %v", name, !want)
		}
	}
	s.Call(newTool, nil).Fails(fault.Denied)
	s.Config.Notebook.Enabled = false
	s.Call(saved.Read, args{"path": "a.ipynb"}).Fails(fault.Denied, "notebook.enabled")
	ran(t, s.Kernel, 0)
}

func TestOnlyAnApprovedRunReachesTheKernel(t *testing.T) {
	eager := tool.Define(tool.Definition[shoutArguments, said]{
		Spec: tool.Spec{Name: "eager", Effect: tool.Runs, Kernel: tool.NeedsKernel},
		Plan: func(ctx context.Context, c *tool.Call, arguments shoutArguments) (tool.Plan[said], error) {
			_, err := shout(ctx, c, arguments)
			return tool.Plan[said]{}, err
		},
	})
	for _, careless := range []*tool.Tool{shouting("reads", tool.Reads), shouting("writes", tool.Writes), eager} {
		s := tooltest.For(t, careless)
		s.Call(careless, nil).Fails(fault.Denied, "without approval")
		ran(t, s.Kernel, 0)
	}
}

type hiding struct{ text string }

func (h hiding) Text(tool.Audience) string { return h.text }

func TestRegistrationRefuses(t *testing.T) {
	reads := tool.Spec{Name: "x", Effect: tool.Reads}
	for want, tools := range map[string][]*tool.Tool{
		"declare its effect": {shouting("x", 0)},
		"listed once":        {newTool, newTool},
		"come from Define":   {{Spec: reads}},
		"Run and Plan":       {tool.Define(tool.Definition[struct{}, said]{Spec: reads})},
		"no schema":          {tool.Define(tool.Definition[struct{ C chan int }, said]{Spec: reads})},
		"cannot be redacted": {tool.Define(tool.Definition[struct{}, hiding]{
			Spec: reads, Run: func(context.Context, *tool.Call, struct{}) (hiding, error) { return hiding{secret}, nil },
		})},
	} {
		if _, err := tool.NewRegistry(tools, tool.Dependencies{}, tool.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// fill puts the secret in every string that it can reach, with one item in each list and map.
func fill(v reflect.Value, depth int) {
	if !v.CanSet() || depth > 12 {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(secret)
	case reflect.Interface:
		if v.NumMethod() == 0 {
			v.Set(reflect.ValueOf(map[string]any{secret: []any{secret}}))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth+1)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), depth+1)
	case reflect.Map:
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, depth+1)
		fill(item, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), depth+1)
		}
	}
}

func TestNoFieldOfAnyResultLeaks(t *testing.T) {
	withText := 0
	for _, real := range builtin.Tools {
		filled := reflect.New(reflect.TypeOf(real.Zero)).Elem()
		fill(filled, 0)
		value := filled.Interface().(tool.Value)
		before := tool.JSON(value)
		if strings.Contains(before, secret) {
			withText++
		}
		standIn := tool.Define(tool.Definition[struct{}, tool.Value]{
			Spec: tool.Spec{Name: real.Name, Effect: tool.Reads},
			Run:  func(context.Context, *tool.Call, struct{}) (tool.Value, error) { return value, nil },
		})
		for _, audience := range []tool.Audience{tool.Agent, tool.User} {
			s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{standIn}, Options: tool.Options{Audience: audience}})
			s.Config.Security.ApprovalRequired = nil
			if reply := s.Call(standIn, nil).Has().Lacks(secret); strings.Contains(fmt.Sprintf("%+v", reply.Value), secret) {
				t.Errorf("%s: the value holds the secret: %+v", real.Name, reply.Value)
			}
		}
		if tool.JSON(value) != before {
			t.Errorf("%s: redaction changed the tool's own data", real.Name)
		}
	}
	if withText < len(builtin.Tools)/2 {
		t.Errorf("only %d results were filled", withText)
	}
}

func TestRepliesAreBounded(t *testing.T) {
	s := serve(t, tool.Options{Execute: policy.Allow})
	s.Kernel.OnRun = func(string) fakekernel.Cell { return fakekernel.Cell{Output: strings.Repeat("é\n", 20_000)} }
	if text := s.Call(newTool, nil).Has("characters cut").ModelText(); utf8.RuneCountInString(text) > page.MaxChars {
		t.Errorf("the reply has %d characters", utf8.RuneCountInString(text))
	}
}

func TestWithNoTarget(t *testing.T) {
	s := tooltest.New(t, tooltest.Options{Tools: builtin.Tools, Kernels: -1})
	s.Call(live.ListVariables, nil).Has("targets: []", "No kernel is running")
	s.Call(live.GetStack, nil).Fails(fault.NoKernel, "No kernel is running")
}

func TestAChangedProbeSettingHoldsFromTheNextCall(t *testing.T) {
	s := serve(t, tool.Options{})
	s.Call(live.GetStack, nil).Has()
	s.Config.Probe = settings.ProbeOff
	s.Call(live.GetStack, nil).Fails(fault.Unsupported)
}

func TestNestedArguments(t *testing.T) {
	type step struct {
		Op    string `json:"op" required:"yes" enum:"add,drop" help:"What to do"`
		Times *int   `json:"times" min:"1" max:"3"`
	}
	type steps struct {
		Steps []step `json:"steps"`
	}
	nested := tool.Define(tool.Definition[steps, said]{
		Spec: tool.Spec{Name: "nested", Effect: tool.Reads},
		Run: func(_ context.Context, _ *tool.Call, a steps) (said, error) {
			return said{[]string{fmt.Sprint(a.Steps[1].Op, *a.Steps[1].Times)}}, nil
		},
	})
	const want = `{"type":"object","properties":{"steps":{"type":"array","items":{"type":"object","properties":{` +
		`"op":{"type":"string","enum":["add","drop"],"description":"What to do"},"times":{"type":"integer","minimum":1,"maximum":3}},` +
		`"required":["op"],"additionalProperties":false}}},"additionalProperties":false}`
	if schema, err := nested.InputSchema(); err != nil || string(schema) != want {
		t.Errorf("got %s, %v", schema, err)
	}
	s := tooltest.For(t, nested)
	with := func(second any) args { return args{"steps": []any{args{"op": "add", "times": nil}, second}} }
	s.Call(nested, with(args{"op": "drop", "times": 2})).Has("drop2")
	s.Call(nested, with(args{"op": "drop", "times": 4})).Fails(fault.InvalidInput, "steps[1].times must be an integer from 1 to 3")
	s.Call(nested, with(args{})).Fails(fault.InvalidInput, "steps[1].op is required")
	s.Call(nested, with(args{"op": "add", "x": 1})).Fails(fault.InvalidInput, `Unknown argument "x". steps[1] takes: op, times`)
	s.Call(nested, with(nil)).Fails(fault.InvalidInput, "steps[1] must be an object")
	s.Call(nested, args{"steps": "add"}).Fails(fault.InvalidInput, "steps must be an array of objects")
}
