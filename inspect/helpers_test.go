package inspect_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

var (
	live = inspect.Options{Mode: inspect.Live, Kind: inspect.IPyKernel}
	idle = inspect.Options{Mode: inspect.Idle, Kind: inspect.IPyKernel}
)

// inspection is what one kerneltap process has: a client and an Inspector of its own.
type inspection struct {
	*inspect.Inspector
	client *kernelproto.Client

	mu      sync.Mutex
	printed strings.Builder
}

func startKernel(t *testing.T, env kerneltest.Env) *kerneltest.Kernel {
	t.Helper()
	return kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})
}

func attach(t testing.TB, kernel *kerneltest.Kernel, options inspect.Options) *inspection {
	t.Helper()
	l := &inspection{}
	l.client = kernelproto.Attach(kernel.ConnectionFile, kernelproto.Options{OnMessage: func(m *kernelproto.Message) {
		if m.Header.Type == "stream" {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.printed.Write(m.Content)
		}
	}})
	l.Inspector = inspect.New(l.client, options)
	t.Cleanup(l.exit)
	l.await(t, func(s kernelproto.Status) bool { return s.Connection > 0 })
	return l
}

func (l *inspection) exit() {
	l.Close()
	l.client.Close()
}

func (l *inspection) await(t testing.TB, done func(kernelproto.Status) bool) {
	t.Helper()
	if err := l.client.Wait(patient(t), done); err != nil {
		t.Fatalf("the client is still %+v: %v", l.client.Status(), err)
	}
}

// subscribe returns once the client is sure to see the user's next cell.
func (l *inspection) subscribe(t *testing.T, kernel *kerneltest.Kernel) {
	t.Helper()
	kerneltest.Eventually(t, "the subscription", func() bool {
		kernel.MustRun("print('subscribed')")
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.printed.Len() > 0
	})
}

// patient is a context for calls that should succeed, however loaded the machine.
func patient(t testing.TB) context.Context { return within(t, time.Minute) }

// brief is a context for calls that are meant to run out of time.
func brief(t *testing.T) context.Context { return within(t, 2*time.Second) }

func within(t testing.TB, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func (l *inspection) list(t *testing.T) inspect.Listing {
	t.Helper()
	listing, err := l.Variables(patient(t), inspect.ListRequest{})
	if err != nil {
		t.Fatalf("Variables: %v", err)
	}
	return listing
}

func (l *inspection) previews(t *testing.T) map[string]string {
	t.Helper()
	return previewsOf(l.list(t).Variables)
}

func previewsOf(variables []inspect.Variable) map[string]string {
	previews := map[string]string{}
	for _, v := range variables {
		previews[v.Name] = v.Preview
	}
	return previews
}

func (l *inspection) value(t *testing.T, request inspect.ValueRequest) inspect.Value {
	t.Helper()
	value, err := l.Value(patient(t), request)
	if err != nil {
		t.Fatalf("Value(%+v): %v", request, err)
	}
	return value
}

func (l *inspection) stack(t *testing.T, frame *int) inspect.Stack {
	t.Helper()
	stack, err := l.Stack(patient(t), inspect.StackRequest{Frame: frame})
	if err != nil {
		t.Fatalf("Stack: %v", err)
	}
	return stack
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s = %#v, want %#v", what, got, wanted)
	}
}

func wantIn(t *testing.T, what, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%s = %q, want it to hold %q", what, text, part)
	}
}

func wantError(t *testing.T, err, kind error, part string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want %q with %q", err, kind, part)
	}
}

// eval returns the printed value of an expression, without touching `_` or Out.
func eval(kernel *kerneltest.Kernel, expression string) string {
	return strings.TrimSpace(kernel.MustRun("print(" + expression + ")").Stdout)
}

const (
	patchedExpr = `[n for o in (get_ipython().kernel, get_ipython().events, get_ipython().payload_manager)
		for n, v in {**vars(o), **getattr(o, 'control_handlers', {})}.items()
		if 'kerneltap' in getattr(getattr(v, '__code__', None), 'co_filename', '').rpartition('<')[2][:9]]`
	hasStateExpr = `'_kerneltap' in vars(get_ipython())`
	threadsExpr  = `sum(t.name == 'kerneltap' for t in __import__('threading').enumerate())`
)

// ourStatuses returns the statuses that kerneltap's requests have caused, as the user saw them.
func ourStatuses(kernel *kerneltest.Kernel) string {
	var states []string
	for _, m := range kernel.Messages() {
		if m.Type == "status" && m.ParentUsername == kernelproto.Username {
			states = append(states, m.Text("execution_state"))
		}
	}
	return strings.Join(states, " ")
}
