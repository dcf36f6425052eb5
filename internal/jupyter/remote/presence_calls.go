package remote

import (
	"context"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

var (
	errDetached   = fault.New(fault.NoKernel, "The remote kernel is no longer connected. `kerneltap connect URL` connects it.")
	errSlowToOpen = fault.New(fault.Timeout, "The kernel's server has not answered yet: the network is slow or down, or the kernel is starting. Try again in a moment.")
	errOpenWaits  = fault.New(fault.KernelBusy, "The server holds back a kernel's first connection for up to a minute while a cell runs. Try again after that.")
)

// calls is where callers meet the loop that opens the websocket. A caller gets the outcome of
// a round that began after it came, so that a token which has just expired is not missed.
type calls struct {
	wake chan struct{}

	mu       sync.Mutex
	holds    int
	released time.Time
	arrived  []chan error // since the round began
	waiting  []chan error // for this round
	problem  error
	final    bool  // the problem is every caller's answer, as no round is coming
	delay    error // why the round is taking long
}

func (c *calls) hold(ctx context.Context) (release func(), err error) {
	outcome := make(chan error, 1)
	c.mu.Lock()
	c.holds++
	if c.final {
		outcome <- c.problem
	} else {
		c.arrived = append(c.arrived, outcome)
	}
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
	release = sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds--
		c.released = time.Now()
	})
	select {
	case err = <-outcome:
		return release, err
	case <-ctx.Done():
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.delay != nil {
			return release, c.delay
		}
		return release, errSlowToOpen
	}
}

func (c *calls) beginRound() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting, c.arrived = append(c.waiting, c.arrived...), nil
}

func (c *calls) underWay() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holds > 0
}

func (c *calls) endRound(problem error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answer(problem)
	c.final = false
}

// refuse gives every caller the problem, until a round ends otherwise.
func (c *calls) refuse(problem error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting, c.arrived = append(c.waiting, c.arrived...), nil
	c.answer(problem)
	c.final = true
}

func (c *calls) answer(problem error) {
	for _, outcome := range c.waiting {
		outcome <- problem
	}
	c.waiting, c.problem, c.delay = nil, problem, nil
}

func (c *calls) unanswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.waiting) > 0
}

func (c *calls) explainDelay(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delay = reason
}

func (c *calls) lastProblem() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.problem
}

// lastHeld returns the present time while a call is under way.
func (c *calls) lastHeld() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds > 0 {
		return time.Now()
	}
	return c.released
}
