package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

var (
	killMarker     = regexp.MustCompile(`\b(work|decoy)-\d+`)
	killRunHeading = regexp.MustCompile(`(?m)^r\w+ `)
	killAnswerer   = regexp.MustCompile(`(\w+)\.ipynb \([^)]*\) <- answered`)
	killErrorCode  = regexp.MustCompile(`(?m)^[A-Z_]+: `)
)

var killQuestions = []struct {
	tool      string
	arguments args
	past      bool // it tells of what has been, so an ended process may show
}{
	{tool: "list_variables"},
	{tool: "inspect_variable", arguments: args{"name": "life"}},
	{tool: "get_stack"},
	{tool: "check_state"},
	{tool: "get_images", past: true},
	{tool: "get_activity", past: true},
	{tool: "execute_code", arguments: args{"code": "print(life); __import__('time').sleep(0.2)", "timeout_seconds": 3}},
}

// killCalls judges every reply, and counts them.
type killCalls struct {
	mu       sync.Mutex
	ended    map[string]time.Time // by life
	outcomes map[string]int
	slowest  time.Duration // of the reading calls
}

func newKillCalls() *killCalls {
	return &killCalls{ended: map[string]time.Time{}, outcomes: map[string]int{}}
}

func (c *killCalls) noteEnd(life string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended[life] = time.Now()
}

func (c *killCalls) hasEnded(life string, by time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	end, ended := c.ended[life]
	return ended && !end.After(by)
}

func (c *killCalls) count(outcome, tool string, began time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outcomes[outcome]++
	if tool != "execute_code" {
		c.slowest = max(c.slowest, time.Since(began))
	}
}

func (c *killCalls) String() string {
	return fmt.Sprintf("calls: %v; the slowest reading took %v", c.outcomes, c.slowest.Round(time.Millisecond))
}

// judge returns what kind of reply this is. An empty kernel lets the tool choose.
func (c *killCalls) judge(r reply, kernel string, past bool, began time.Time) (outcome string) {
	answerer := ""
	if match := killAnswerer.FindStringSubmatch(r.text); match != nil {
		answerer = match[1]
	}
	if kernel != "" && answerer != "" && answerer != kernel {
		r.t.Errorf("%s was asked, and another answered:\n%s", kernel, r.text)
	}
	outcome = "answered"
	if r.isError {
		outcome = strings.TrimSuffix(killErrorCode.FindString(r.text), ": ")
	} else if strings.Contains(r.text, "this is its answer from") {
		outcome, past = "marked as old", true
	}
	for _, marker := range killMarker.FindAllStringSubmatch(r.text, -1) {
		if answerer != "" && marker[1] != answerer || kernel != "" && marker[1] != kernel {
			r.t.Errorf("the answer is from the wrong kernel:\n%s", r.text)
		}
		if !past && c.hasEnded(marker[0], began) {
			r.t.Errorf("the answer is from a process that had ended:\n%s", r.text)
		}
	}
	switch outcome {
	case "answered", "marked as old", "KERNEL_DEAD", "KERNEL_BUSY", "TIMEOUT", "NO_KERNEL", "AMBIGUOUS_KERNEL", "NOT_FOUND":
	default:
		r.t.Errorf("the error does not fit a kernel that comes and goes:\n%s", r.text)
	}
	return outcome
}

// killCaller is an mcp that always has calls in flight.
type killCaller struct {
	*agent
	kernels []string
	stderr  output
	stopped atomic.Bool
	calling sync.WaitGroup
}

func (s *killScene) startCaller(sb *kerneltest.Sandbox) *killCaller {
	c := &killCaller{kernels: []string{"work", "work", "decoy", ""}}
	if sb == s.laptop {
		c.kernels = []string{"work"}
	}
	cmd := sb.Command(kerneltest.Binary(s.t), "mcp", "--execute", "allow")
	cmd.Stderr = &c.stderr
	c.agent = startAgentCommand(s.t, cmd)
	s.t.Cleanup(c.stopCalling)
	return c
}

func (c *killCaller) keepCalling(calls *killCalls, seed uint64) {
	for stream := range uint64(2) {
		c.calling.Go(func() {
			for random := rand.New(rand.NewPCG(seed, stream)); !c.stopped.Load() && !c.t.Failed(); {
				question, kernel := killQuestions[random.IntN(len(killQuestions))], c.kernels[random.IntN(len(c.kernels))]
				arguments := args{"kernel": kernel}
				for name, value := range question.arguments {
					arguments[name] = value
				}
				began := time.Now()
				r, answered := c.try(question.tool, arguments)
				if answered {
					calls.count(calls.judge(r, kernel, question.past, began), question.tool, began)
				}
				longest := 500 * time.Millisecond
				if r.isError { // leave the processor to whatever is starting
					longest *= 4
				}
				time.Sleep(time.Duration(random.Int64N(int64(longest))))
			}
		})
	}
}

// try is call for a server that may be killed meanwhile.
func (c *killCaller) try(tool string, arguments args) (r reply, answered bool) {
	answer := make(chan response, 1)
	c.mu.Lock()
	c.lastID++
	c.waiting[c.lastID] = answer
	_ = json.NewEncoder(c.stdin).Encode(args{"jsonrpc": "2.0", "id": c.lastID, "method": "tools/call", "params": args{"name": tool, "arguments": arguments}})
	c.mu.Unlock()
	select {
	case response := <-answer:
		if response.Error == nil {
			return c.parse(response.Result), true
		}
		c.t.Errorf("protocol error: %s", response.Error)
	case <-c.ended:
		if !c.stopped.Load() {
			c.t.Errorf("mcp ended by itself:\n%s", &c.stderr)
		}
	case <-time.After(time.Minute):
		c.quitAndCountGoroutines()
		c.t.Errorf("%s %v hangs:\n%s", tool, arguments, &c.stderr)
	}
	return reply{}, false
}

func (c *killCaller) stopCalling() {
	c.stopped.Store(true)
	c.calling.Wait()
}

func (c *killCaller) kill() {
	c.stopped.Store(true)
	must(c.t, c.cmd.Process.Kill())
	c.calling.Wait()
}

// quitAndCountGoroutines reads the dump that SIGQUIT prints, and leaves out the runtime's own.
func (c *killCaller) quitAndCountGoroutines() int {
	_ = c.cmd.Process.Signal(syscall.SIGQUIT)
	<-c.ended
	dump := c.stderr.String()
	if !strings.Contains(dump, "SIGQUIT") {
		c.t.Errorf("mcp printed no goroutines:\n%s", dump)
	}
	return strings.Count(dump, "\ncreated by ") - strings.Count(dump, "\ncreated by runtime.")
}
